// One call, from valid arguments to an outcome: hooks, the gate, the intent on disk, the effect, hooks again.
import { mapStrings } from "../core/arguments.ts";
import { codeOf, messageOf } from "../core/errors.ts";
import type { Json } from "../core/events.ts";
import { joinLabels } from "../core/labels.ts";
import { isTooDeep, TOO_DEEP } from "../core/nesting.ts";
import { type Walls, wallsToRecord } from "../core/workspace.ts";
import type { Call } from "../plugin/parts.ts";
import type { Tool, ToolContext, ToolOutput } from "../plugin/tool.ts";
import { untilDeadline } from "./deadline.ts";
import { type Passage, pass } from "./gate.ts";
import type { LiveLane } from "./lane.ts";
import { validate } from "./schemas.ts";

const STATUSES = ["ok", "error", "denied", "cancelled", "not_started", "unknown"];
/** For tools that set no limit of their own. */
const MAX_TEXT = 100_000;
export const CANCELLED: Outcome = {
  status: "cancelled",
  text: "The user cancelled before this call began, so it never started.",
};
const IGNORED_CANCEL: Outcome = {
  status: "unknown",
  text: "This call was cancelled but did not stop in time, so its outcome is unknown.",
};

export type Outcome = ToolOutput & { ms?: number };

export interface Attempt {
  kind: "call" | "subcall";
  id: string;
  tool: Tool;
  args: Json;
  /** The call as the reply has it, which the intent need not repeat. */
  written?: { name: string; args: Json };
}

type Cleared = Passage & { ok: true; input: never; call: Call };

export async function execute(lane: LiveLane, attempt: Attempt): Promise<Outcome> {
  const { signal } = lane;
  if (signal.aborted) return CANCELLED;
  const cleared = await untilDeadline(clear(lane, attempt, signal), signal, CANCELLED);
  if (signal.aborted) return CANCELLED;
  if (!("ok" in cleared)) return cleared;

  const { id, tool } = attempt;
  const { input, call, walls } = cleared;
  const args = await argumentsToRecord(lane, attempt, call);
  await recordIntent(lane, attempt, { ...call, args }, walls && wallsToRecord(walls));
  if (signal.aborted) return CANCELLED;
  lane.session.emit({ type: "started", lane: lane.name, call: id, tool: tool.name, args });
  const began = Date.now();
  const output = await untilDeadline(run(tool, input, contextFor(lane, id, walls)), signal, IGNORED_CANCEL);
  const ms = Date.now() - began;
  return { ...(await finish(lane, call, output, cleared.labels)), ms };
}

/** The hooks and the gate. Gives the call as it may run, or the outcome of one that may not. */
async function clear(lane: LiveLane, attempt: Attempt, signal: AbortSignal): Promise<Cleared | Outcome> {
  const { id, tool } = attempt;
  const prepare = async (args: Json) => {
    const input = await validate(tool, args);
    return { input, call: { id, tool, args, access: tool.access?.(input) ?? {} } };
  };
  const denied = async (text: string): Promise<Outcome> => ({ status: "denied", text: await lane.session.mask(text) });
  let prepared = await prepare(attempt.args);
  for (const hook of lane.session.mounts.hooks("beforeTool")) {
    const change = await hook.run(prepared.call, lane);
    if (signal.aborted) return CANCELLED;
    if (change && "block" in change) return denied(`Blocked by ${hook.plugin}: ${change.block}`);
    if (change) prepared = await prepare(change.args);
  }
  const passage = await pass(lane, { type: "call", ...prepared.call });
  if (!passage.ok) return denied(`Denied. ${passage.reason}`);
  for (const hook of lane.session.mounts.hooks("beforeRun")) await hook.run(prepared.call, lane);
  return { ...passage, ...prepared };
}

/** The call has run, and the model must learn that even if the output is lost, or it would run it again. */
async function finish(lane: LiveLane, call: Call, ran: ToolOutput, granted: string[]): Promise<ToolOutput> {
  let labels = joinLabels(granted, ran.labels);
  try {
    let output = ran.text.length > MAX_TEXT ? await spill(ran, lane) : ran;
    for (const hook of lane.session.mounts.hooks("afterTool").reverse()) {
      output = (await hook.run(output, call, lane)) ?? output;
      labels = joinLabels(labels, output.labels);
    }
    return { ...output, labels };
  } catch (error) {
    const text = `Error: ${call.tool.name} ran (${ran.status ?? "ok"}), but its output is lost. ${messageOf(error)}`;
    return { status: "error", text: await lane.session.mask(text), labels };
  }
}

/** A subcall may hold what the user typed. The verifier needs a file's new text and a URL exactly, so those stay. */
async function argumentsToRecord({ session }: LiveLane, { kind }: Attempt, { args, access }: Call): Promise<Json> {
  const isExact = kind === "call" || (!access.command && (access.write || typeof access.network === "string"));
  return isExact ? args : mapStrings(args, session.mask);
}

async function spill(output: Outcome, { session }: LiveLane): Promise<Outcome> {
  const { captureText } = await import("../plugin/output.ts");
  const secrets = session.find("credentials")?.secrets();
  return { ...output, ...(await captureText(output.text, { blobs: session.blobs, secrets })) };
}

async function recordIntent(lane: LiveLane, { kind, written }: Attempt, call: Call, walls: Walls | undefined) {
  const tool = written?.name === call.tool.name ? undefined : call.tool.name;
  const args = written && JSON.stringify(written.args) === JSON.stringify(call.args) ? undefined : call.args;
  // Data that leaves the machine is an effect, even if nothing changes here.
  const hasEffect = !call.tool.readOnly || call.access.network || call.access.sink;
  if (!hasEffect && !tool && args === undefined && !walls) return;
  lane.append({ kind, body: { call: call.id, tool, args, repeatable: call.tool.repeatable, walls } });
  if (hasEffect) await lane.session.commit();
}

const contextFor = (lane: LiveLane, call: string, walls: Walls | undefined): ToolContext => ({
  call,
  idempotencyKey: `${lane.session.id}:${call}`,
  lane,
  // An agent that is not about files has no workspace to give.
  get workspace() {
    return lane.workspaceWithin(walls);
  },
  signal: lane.signal,
  progress: (text) => lane.session.emit({ type: "output", lane: lane.name, call, text }),
});

async function run(tool: Tool, input: never, context: ToolContext): Promise<Outcome> {
  try {
    const output = await tool.run(input, context);
    if (typeof output === "string") return { text: output };
    const flaw = flawIn(output);
    return flaw ? { status: "error", text: `Error: ${tool.name} ran, but ${flaw}.` } : output;
  } catch (error) {
    if (context.signal.aborted)
      return { status: "cancelled", text: "Cancelled while running. It may have partly taken effect." };
    return { status: codeOf(error) === "denied" ? "denied" : "error", text: `Error: ${messageOf(error)}` };
  }
}

/** Why an output cannot be recorded. A tool in plain JavaScript can return anything. */
function flawIn(output: ToolOutput | undefined): string | undefined {
  if (typeof output?.text !== "string") return "returned neither a string nor { text }";
  if (!STATUSES.includes(output.status ?? "ok")) return `its status is not one of ${STATUSES.join(", ")}`;
  try {
    if (isTooDeep(JSON.stringify(output.details) ?? "")) return `its details are ${TOO_DEEP}`;
  } catch {
    return "its details are not JSON";
  }
}
