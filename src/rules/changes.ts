// File changes as the record holds them. Undo, screens and the verifier all read them through these folds.

import { SwornError } from "../core/errors.ts";
import { type BlobRef, type Entry, type Event, isKind } from "../core/events.ts";
import { formatDollars } from "../core/ledger.ts";
import { counted, oneLine } from "../core/text.ts";
import { sameBytes } from "../proof/primitives.ts";

/** A file at one moment. A link's bytes are its target. `mode` is the permission bits, where the workspace has them. */
export interface Content {
  bytes: Uint8Array;
  mode?: number;
  link?: true;
}

/** A side is missing where there was no file. Paths are relative to the workspace's root. */
export interface Change<Side = Content> {
  path: string;
  before?: Side;
  after?: Side;
  /** It was written after a crash or between two events, so it may hold the user's work. Undo leaves it alone. */
  late?: true;
  /** It is ignored or large, so its versions stay on the machine that made them, and out of the record. */
  shelved?: true;
}

/** A content whose bytes are a span of its event's blob. */
export type Stored = Omit<Content, "bytes"> & { at: number; size: number };

export interface Changes<Side = Content> {
  files: Change<Side>[];
  /** Folders that came and went. */
  made?: string[];
  removed?: string[];
  /** Paths that changed, or may have, and whose content was not recorded. `**` stands for any. */
  uncovered?: string[];
}

/** Changes whose bytes are spans of a file in the snapshot cache. */
interface Shelved {
  name: string;
  files: Change<Stored>[];
}

export interface Cause {
  /** The `admit` event that opened the turn. */
  turn: number;
  action?: "undo" | "redo";
}

declare module "../core/events.ts" {
  interface Bodies {
    /** `prefix` is the root's place in its repository, such as `packages/app/`. One turn may have several of these. */
    "changes.files": Cause & Changes<Stored> & { data?: BlobRef; shelved?: Shelved; root: string; prefix?: string };
    /** The intent to undo or redo. What came of it follows as `changes.files`. */
    "changes.restore": Cause;
  }
}

export type ChangeEvent = Event<"changes.files">;
export type ReadBlob = (ref: BlobRef) => Promise<Uint8Array>;

export const changeEvents = (entries: readonly Entry[]): ChangeEvent[] =>
  entries.filter((entry) => isKind(entry, "changes.files"));

export const ofTurn = (events: readonly ChangeEvent[], turn: number | undefined): ChangeEvent[] =>
  events.filter(({ body }) => body.turn === turn && !body.action);

/** The turns whose changes stand, and those that can be redone. The last of each is the next to go. */
export function turnStacks(events: readonly ChangeEvent[]): { done: number[]; undone: number[] } {
  const [done, undone] = [new Set<number>(), new Set<number>()];
  for (const { turn, action, files, shelved } of events.map(({ body }) => body)) {
    if (!action && !files.length && !shelved) continue;
    if (!action) undone.clear();
    done.delete(turn);
    undone.delete(turn);
    (action === "undo" ? undone : done).add(turn);
  }
  return { done: [...done], undone: [...undone] };
}

export function sameContent(a: Content | undefined, b: Content | undefined): boolean {
  if (!a || !b) return a === b;
  const sameMode = a.mode === undefined || b.mode === undefined || a.mode === b.mode;
  return a.link === b.link && sameMode && sameBytes(a.bytes, b.bytes);
}

/** Git keeps only whether a file is a link, and whether its owner may run it. */
export const gitMode = ({ link, mode = 0 }: Content): string => (link ? "120000" : mode & 0o100 ? "100755" : "100644");

/** A record may be a stranger's, and must name nothing outside the root or inside git's own folder. */
export function checkPath(path: string): string {
  if (!/(^|\/)(\.{0,2}|\.git)(\/|$)|\0/i.test(path)) return path;
  throw new SwornError("invalid", `The recorded path ${JSON.stringify(path)} is not a file of the workspace.`);
}

export async function loadChanges({ body }: ChangeEvent, readBlob: ReadBlob): Promise<Change[]> {
  return filledFrom(body.data ? await readBlob(body.data) : new Uint8Array(), body.files);
}

function filledFrom(data: Uint8Array, files: Change<Stored>[], shelved?: true): Change[] {
  const load = (side: Stored | undefined): Content | undefined => {
    if (!side) return undefined;
    const bytes = data.subarray(side.at, side.at + side.size);
    if (side.at >= 0 && bytes.length === side.size) return { bytes, mode: side.mode, link: side.link };
    throw new SwornError("invalid", "A recorded file version lies outside its stored file.");
  };
  return files.map(({ path, before, after, late }) => ({
    path: checkPath(path),
    before: load(before),
    after: load(after),
    late,
    shelved,
  }));
}

/** What several events add up to: each file from its first version to its last. One that is not on the shelf is uncovered. */
export async function netChanges(
  events: readonly ChangeEvent[],
  readBlob: ReadBlob,
  shelf?: { get(name: string): Uint8Array | undefined },
): Promise<Changes> {
  const files = new Map<string, Change>();
  const [made, removed, uncovered] = [new Set<string>(), new Set<string>(), new Set<string>()];
  for (const event of events) {
    const { shelved } = event.body;
    const data = shelved && shelf?.get(shelved.name);
    for (const path of event.body.uncovered ?? []) uncovered.add(path);
    for (const { path } of data ? [] : (shelved?.files ?? [])) uncovered.add(path);
    const apart = data ? filledFrom(data, shelved.files, true) : [];
    for (const change of [...(await loadChanges(event, readBlob)), ...apart]) {
      const earlier = files.get(change.path);
      // After a change that has no copy, `before` is a version from the middle of the work.
      const mixed = earlier ? earlier.late || !sameContent(earlier.after, change.before) : uncovered.has(change.path);
      const { before, shelved = change.shelved } = earlier ?? change;
      files.set(change.path, { ...change, before, shelved, late: mixed || change.late });
    }
    for (const folder of event.body.made ?? []) if (!removed.delete(folder)) made.add(checkPath(folder));
    for (const folder of event.body.removed ?? []) if (!made.delete(folder)) removed.add(checkPath(folder));
  }
  return {
    files: [...files.values()].filter(({ before, after }) => !sameContent(before, after)),
    made: [...made],
    removed: [...removed],
    uncovered: [...uncovered],
  };
}

export interface TurnSummary {
  turn: number;
  /** How many files changed. */
  files: number;
  tests?: { changed: string[]; deleted: string[] };
  /** Paths that may have changed, and that undo does not cover. */
  uncovered?: string[];
  /** The last check of this turn. */
  check?: { command: string; passed: boolean };
  /** Pico-dollars, subagents included. Missing if the model has no price. */
  cost?: string;
}

/** Such as "a, b and 3 more". */
export const listed = (paths: readonly string[], most = 8): string =>
  paths.slice(0, most).join(", ") + (paths.length > most ? ` and ${paths.length - most} more` : "");

export function summaryLines({ files, tests, uncovered, check, cost }: TurnSummary): string[] {
  const facts = [
    files ? `${counted(files, "file")} changed` : "No files changed",
    check ? `check ${check.passed ? "passed" : "FAILED"}: ${oneLine(check.command, 60)}` : "no check",
    cost === undefined ? "cost unknown" : formatDollars(BigInt(cost)),
  ];
  const lists = { "Tests deleted": tests?.deleted, "Tests changed": tests?.changed, "Not covered by undo": uncovered };
  const warnings = Object.entries(lists).flatMap(([title, paths]) =>
    paths?.length ? `${title}: ${listed(paths)}` : [],
  );
  return [facts.join(" · "), ...warnings];
}

/** Undefined for a binary file, and for one that is not UTF-8. */
export function textIn({ bytes }: Content): string | undefined {
  try {
    return bytes.includes(0) ? undefined : new TextDecoder("utf-8", { fatal: true, ignoreBOM: true }).decode(bytes);
  } catch {
    return undefined;
  }
}
