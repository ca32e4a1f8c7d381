// What a recorded call read and whom it reached, worked out from the model's own words where the record has them.
import type * as z from "zod/mini";
import { parseArguments, repair, usualName } from "../core/arguments.ts";
import type { Event, Intent, Json } from "../core/events.ts";
import { isObject } from "../core/fields.ts";
import type { State } from "../core/state.ts";
import type { Primitives } from "../proof/primitives.ts";
import * as flows from "../rules/flows.ts";
import { Refutation } from "./claim.ts";
import { unwrapped } from "./replay.ts";

/** These can read whatever the walls do not hide. */
const ROAMING = new Set(["bash", "grep", "glob"]);
const FILE_TOOLS = new Set(["read", "write", "edit"]);
const ARGUMENTS = { properties: { path: { type: "string" }, url: { type: "string" }, network: { type: "boolean" } } };

const fieldsOf = (value: unknown) => (isObject(value) ? value : {});

/** Returns the function that gives the policy which a plugin had at that point of the record. */
export function recordedPolicy<T extends z.ZodMiniType>(plugin: string, schema: T) {
  let last: { mounted: State["mounted"]; policy?: z.infer<T> } = { mounted: undefined };
  return ({ mounted }: State): z.infer<T> | undefined => {
    if (mounted === last.mounted) return last.policy;
    const stated = fieldsOf(mounted?.policy)[plugin];
    last = { mounted, policy: schema.safeParse(stated).data };
    if (stated !== undefined && !last.policy) throw new Refutation(`The recorded policy of ${plugin} is malformed.`);
    return last.policy;
  };
}

type Scene = { state: State; policy: flows.LabelPolicy; primitives: Primitives };

interface Use {
  tool: string;
  args: Record<string, Json | undefined>;
  isManual?: boolean;
}

/** A call as the model wrote it, and as the runtime says that it ran. A hook may have changed it in between. */
export function usesOf(id: string, lane: string, state: State, given?: Intent) {
  const { calls, subcalls } = state.lanes.get(lane) ?? {};
  const call = calls?.find((open) => open.id === id);
  const intent = given ?? call?.intent ?? subcalls?.get(id)?.intent;
  let written: Use | undefined;
  try {
    const { tool = "", given: args = {}, isManual } = call ? unwrapped(call.name, parseArguments(call.args)) : {};
    written = call && { tool, args: fieldsOf(repair(args, ARGUMENTS)), isManual };
  } catch {} // The runtime could not read it either, and ran nothing.
  const isAsNamed = written?.isManual || written?.tool === usualName(call?.name ?? "");
  const tool = intent?.tool ?? (isAsNamed ? call?.name : written?.tool);
  const run: Use | undefined =
    tool === undefined ? undefined : { tool, args: intent?.args ? fieldsOf(intent.args) : (written?.args ?? {}) };
  if (written && run && written.tool === usualName(run.tool)) written.tool = run.tool;
  return { written, run, intent };
}

/** The labels of the paths that a call's walls leave in sight. */
export function exposedTo(intent: Intent | undefined, policy: flows.LabelPolicy): string[] {
  const hidden = [intent?.walls?.hide].flat();
  return flows.placesOf(policy, "/").flatMap(({ pattern, labels }) => (hidden.includes(pattern) ? [] : labels));
}

/** The labels that a policy gives to a result, by each account of its call. */
export function sourcesOf({ lane, body }: Event<"result" | "subresult">, { state, policy, primitives }: Scene) {
  const { written, run, intent } = usesOf(body.call, lane, state);
  const root = state.session?.cwd ?? "/";
  const places = flows.placesOf(policy, root);
  const at = (path: Json | undefined) =>
    typeof path === "string" ? flows.labelsOfPath(places, flows.spelled(root, path)) : [];
  const ran = body.status === "ok" || (body.status === "error" && intent !== undefined);

  function labelsOf(use: Use | undefined): string[] {
    if (!use || !ran) return [];
    const server = flows.serverOf(primitives, policy, use.tool, state.mounted);
    if (use.isManual) return flows.labelsOfServer(policy, server);
    const exposed = ROAMING.has(use.tool) ? exposedTo(intent, policy) : [];
    const named = FILE_TOOLS.has(use.tool) ? at(use.args.path) : [];
    return [...flows.labelsOfTool(policy, use.tool, server), ...named, ...exposed];
  }
  const stamped = (body.asOf ?? []).flatMap(({ source }) => (source.startsWith("/") ? at(source) : []));
  return { run: [...labelsOf(run), ...stamped], written: labelsOf(written) };
}

/** The sinks that a call reaches when it starts. */
export function outletsOf({ lane, body }: Event<"call" | "subcall">, { state, policy, primitives }: Scene) {
  const { written, run } = usesOf(body.call, lane, state, body);
  const { allowNetwork, sandbox } = fieldsOf(fieldsOf(state.mounted?.policy).workspace);
  const opened = body.walls?.network;

  function sinkOf({ tool, args }: Use): string | undefined {
    const server = flows.serverOf(primitives, policy, tool, state.mounted);
    if (server) return `mcp:${server}`;
    if (tool !== "bash") return opened || tool === "fetch" ? flows.networkSink(args.url) : undefined;
    return opened || args.network || allowNetwork || sandbox === "danger-full-access" ? "network" : undefined;
  }
  return [run, written].flatMap((use) => {
    if (!use || use.isManual) return [];
    const sink = sinkOf(use);
    return sink ? { sink, isCommand: use.tool === "bash" } : [];
  });
}
