// Files as git sees them: what recorded changes make of a commit's files, and where two versions differ.
import { applyPatch, structuredPatch } from "diff";
import { sameBytes } from "../proof/primitives.ts";
import {
  type Change,
  type ChangeEvent,
  type Content,
  checkPath,
  gitMode,
  loadChanges,
  type ReadBlob,
  sameContent,
  textIn,
} from "../rules/changes.ts";

/** Past this many changed lines, two versions count as different throughout. Time would give verdicts that vary. */
const MAX_EDIT_LENGTH = 4_000;

type Version = Content | undefined;

export const sameInGit = (a: Version, b: Version): boolean =>
  a && b ? gitMode(a) === gitMode(b) && sameBytes(a.bytes, b.bytes) : a === b;

/** Each file's changes, by its path in the repository. A new one starts only where somebody else changed the file. */
export async function changesByPath(
  events: readonly ChangeEvent[],
  readBlob: ReadBlob,
): Promise<Map<string, Change[]>> {
  const found = new Map<string, Change[]>();
  for (const event of events) {
    for (const change of await loadChanges(event, readBlob)) {
      const path = checkPath((event.body.prefix ?? "") + change.path);
      const changes = found.get(path) ?? [];
      const last = changes.at(-1);
      if (last && sameContent(last.after, change.before)) last.after = change.after;
      else changes.push(change);
      found.set(path, changes);
    }
  }
  return found;
}

function patchOf(before: Version, after: Version, context: number) {
  const [old, text] = [before ? textIn(before) : "", after ? textIn(after) : ""];
  if (old === undefined || text === undefined) return undefined;
  return structuredPatch("", "", old, text, "", "", { context, maxEditLength: MAX_EDIT_LENGTH });
}

/**
 * A file with these changes made to it and no others, although they may have been made on top of the user's own.
 * `tangled` says that the two could not be told apart, and then the content has both.
 */
export function carry(start: Version, changes: readonly Change[]): { content: Version; tangled: boolean } {
  let [content, tangled] = [start, false];
  for (const { before, after } of changes) {
    if (sameInGit(before, after) || sameInGit(content, after)) continue;
    if (!before || !after || sameInGit(content, before)) {
      content = after;
      continue;
    }
    const bytes = content && content.link === before.link ? merged(content, before, after) : undefined;
    const modeFrom = content && gitMode(before) === gitMode(after) ? content : after;
    tangled ||= !bytes;
    content = bytes ? { ...modeFrom, bytes } : after;
  }
  return { content, tangled };
}

function merged(onto: Content, before: Content, after: Content): Uint8Array | undefined {
  if (sameBytes(onto.bytes, before.bytes)) return after.bytes;
  if (sameBytes(before.bytes, after.bytes)) return onto.bytes;
  const text = textIn(onto);
  if (text === undefined) return undefined;
  // The user's own change may be among the lines around this one.
  for (const context of [3, 1]) {
    const patch = patchOf(before, after, context);
    const result = patch ? applyPatch(text, patch) : false;
    if (result !== false) return new TextEncoder().encode(result);
  }
  return undefined;
}

export type Hunk = { path: string; where: string; lines: string[] };

export function hunksBetween(path: string, from: Version, to: Version): Hunk[] {
  const hunks: Hunk[] = [];
  const whole = (where: string) => hunks.push({ path, where, lines: [] });
  if (sameInGit(from, to)) return hunks;
  if (!to) return [{ path, where: "deleted", lines: [] }];
  if (gitMode(to) !== (from ? gitMode(from) : "100644")) whole(`mode ${gitMode(to)}`);
  if (from && sameBytes(from.bytes, to.bytes)) return hunks;
  const patch = patchOf(from, to, 0);
  if (!patch?.hunks.length) whole(from ? "the whole file" : "new file");
  for (const { oldStart, oldLines, newStart, newLines, lines } of patch?.hunks ?? []) {
    hunks.push({
      path,
      where: `@@ -${oldStart - Number(!oldLines)},${oldLines} +${newStart - Number(!newLines)},${newLines} @@`,
      lines,
    });
  }
  return hunks;
}
