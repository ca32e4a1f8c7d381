// What a session copied into memory notes and versions outlasts its record, so an erasure has to follow it there.
import { readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { contentVersion } from "../../plugin/bytes.ts";
import { memoryFolder, noteFiles } from "../../plugin/documents.ts";
import type { Paths } from "../../plugin/index.ts";
import { replaceFile } from "../../plugin/own-file.ts";
import { type Content, History, type Version } from "./history.ts";

export interface Erasure {
  session: string;
  project: string;
  events: readonly number[];
  /** Whether a text repeats a line of the erased bodies. */
  repeats(text: string): boolean;
  dryRun?: boolean;
}

/** A note's labels must stay, or what is left of it would pass for unlabelled. */
const FRONT_MATTER = /^---\r?\n[\s\S]*?\n---\r?\n/;

/**
 * Gives the files that lost a copy, and those that hold one and stay. A common line repeats by chance, so only what
 * the session itself changed is touched.
 */
export function eraseCopies(paths: Paths, { session, project, events, repeats, dryRun }: Erasure) {
  const history = new History(paths, project);
  const versions = history.ids().map((id) => history.get(id));
  const callOf = ({ origin }: Version) =>
    "session" in origin && origin.session === session ? (origin.call ?? "") : undefined;
  const own = versions.filter((version) => callOf(version) !== undefined);
  const changed = new Set(own.flatMap(({ path, via = path }) => [path, via]));
  // A call's id starts with the number of its reply. What an erased reply wrote goes, however short its lines.
  const byErased = own.filter((version) => events.includes(Number.parseInt(callOf(version) ?? "", 10)));
  const written = new Set(byErased.map(({ after }) => after?.version));
  const [erased, left]: [string[], string[]] = [[], []];

  const folder = memoryFolder(paths, project);
  for (const path of noteFiles(folder).map((name) => join(folder, name))) {
    const bytes = readFileSync(path);
    const [head = ""] = FRONT_MATTER.exec(String(bytes)) ?? [];
    const body = String(bytes).slice(head.length);
    const isWritten = changed.has(path) && written.has(contentVersion(bytes));
    if (!isWritten && !repeats(body)) continue;
    (changed.has(path) ? erased : left).push(path);
    if (dryRun || !changed.has(path)) continue;
    const rest = isWritten ? "" : body.replace(/.*\r?\n?/g, (line) => (repeats(line) ? "" : line));
    if (rest.trim()) replaceFile(path, head + rest);
    else rmSync(path);
  }

  const holds = (side?: Content) =>
    side?.base64 !== undefined && (written.has(side.version) || repeats(String(Buffer.from(side.base64, "base64"))));
  const without = (side?: Content) => (side && holds(side) ? { ...side, base64: undefined } : side);
  for (const version of versions.filter(({ before, after }) => holds(before) || holds(after))) {
    const { id, path, before, after } = version;
    (changed.has(path) ? erased : left).push(history.fileOf(id));
    if (!dryRun && changed.has(path)) history.replace({ ...version, before: without(before), after: without(after) });
  }
  return { erased, left };
}
