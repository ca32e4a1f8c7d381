// The model's own write and edit calls. Their arguments are taken from its replies, which a notary can vouch for,
// and never from the runtime's account of them.

import { parseArguments, repair, usualName } from "../core/arguments.ts";
import { type Entry, isKind, type Json, MAIN } from "../core/events.ts";
import { isObject } from "../core/fields.ts";
import type { State } from "../core/state.ts";
import type { Content } from "../rules/changes.ts";
import { applyEdits, editsOf } from "../rules/edit.ts";
import { spelled } from "../rules/flows.ts";

const TEXT = { type: "string" };
const EDIT = { old: TEXT, new: TEXT, all: { type: "boolean" } };
const SHAPES = {
  write: { properties: { path: TEXT, content: TEXT } },
  edit: { properties: { path: TEXT, ...EDIT, edits: { type: "array", items: { type: "object", properties: EDIT } } } },
};

export interface FileCall {
  /** Its result, and the turn that it belongs to. */
  seq: number;
  turn?: number;
  tool: keyof typeof SHAPES;
  args: { path: string; content?: string } & Parameters<typeof editsOf>[0];
}

/** Any tool can also be called through `use`, which with no arguments only shows the tool's manual. */
export function unwrapped(name: string, given: Json): { tool: string; given: Json; isManual?: boolean } {
  const outer =
    name.toLowerCase() === "use" ? repair(given, { properties: { tool: TEXT, args: { type: "object" } } }) : null;
  if (!isObject(outer) || typeof outer.tool !== "string") return { tool: usualName(name), given };
  const { tool, args, ...rest } = outer;
  if (args === undefined && !Object.keys(rest).length) return { tool: usualName(tool), given: {}, isManual: true };
  return unwrapped(tool, args ?? rest);
}

/** The call that this event reports as done, if it was a write or an edit. */
export function fileCall(entry: Entry, before: State): FileCall | undefined {
  if (!isKind(entry, "result") || entry.body.status !== "ok") return undefined;
  const lane = before.lanes.get(entry.lane);
  const call = lane?.calls.find(({ id }) => id === entry.body.call);
  if (!call || call.cut || !/^(write|edit|use)$/.test(usualName(call.name))) return undefined;
  const { tool, given } = unwrapped(call.name, parseArguments(call.args));
  if (tool !== "write" && tool !== "edit") return undefined;
  const args = repair(given, SHAPES[tool]) as unknown as FileCall["args"];
  const turn = (before.lanes.get(MAIN)?.turn ?? lane?.turn)?.seq;
  return typeof args?.path === "string" ? { seq: entry.seq, turn, tool, args } : undefined;
}

/** The path from the root, or undefined outside it. */
export function pathUnder(root: string, path: string): string | undefined {
  const [absolute, base] = [spelled(root, path), root.replace(/\/?$/, "/")];
  return absolute.startsWith(base) && !path.startsWith("~/") ? absolute.slice(base.length) : undefined;
}

/** Undefined if the call does not apply to this file. */
export function perform({ tool, args }: FileCall, file: Content | undefined): Content | undefined {
  if (file?.link) return undefined;
  if (tool === "write") return { mode: file?.mode, bytes: new TextEncoder().encode(args.content) };
  try {
    return file && { mode: file.mode, bytes: applyEdits(file.bytes, editsOf(args)).bytes };
  } catch {
    return undefined;
  }
}
