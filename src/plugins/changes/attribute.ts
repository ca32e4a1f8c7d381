// Which of the differences between two snapshots are a turn's work, and which of those undo must leave alone.
import { contentVersion } from "../../plugin/bytes.ts";
import { type Change, sameContent } from "../../plugin/changes.ts";
import type { FileTree } from "../../plugin/file-tree.ts";
import type { Cache, Opening } from "./cache.ts";
import { type Copy, compare, leavesOut, type Snapshot } from "./snapshot.ts";

export const ANY_FILE = "**";
/** A file's times may lag the clock by this much. */
const TICK_MS = 20;

/** The part of a turn that is not yet recorded. */
export interface Span extends Omit<Opening, "since" | "named"> {
  start: Snapshot;
  /** The files that `write` and `edit` named, and whether anything else ran that could change one. */
  named: Set<string>;
  ranOthers: boolean;
}

interface Copies {
  tree: FileTree;
  cache: Cache;
}

/** Some file systems take these for the same name. */
const folded = (path: string) => path.normalize("NFC").toLowerCase();

/** With `unsure`, any change may be the turn's or the user's. So may one made after the time `died`, that of a crash. */
export async function attribute(
  { tree, cache }: Copies,
  { start, only, named, ranOthers }: Span,
  now: Snapshot,
  { unsure, died }: { unsure?: boolean; died?: number },
) {
  const found = compare(start, now);
  // If only write and edit ran, any other change is the user's.
  const theirs = new Set([...named].map(folded));
  const isOurs = (path: string) => ranOthers || theirs.has(folded(path));
  const holdsOurs = (folder: string) => ranOthers || [...theirs].some((path) => path.startsWith(`${folded(folder)}/`));
  const changed = found.files.filter(({ path }) => unsure || isOurs(path));

  const late = new Set(unsure ? changed.map(({ path }) => path) : await movedIn({ tree, cache }, changed, start));
  if (died) for (const { path } of changed) if (((await tree.status(path))?.changed ?? 0) > died) late.add(path);

  const uncovered = new Set(found.uncovered.filter(isOurs));
  for (const path of [...named].filter((path) => leavesOut(start, path) || leavesOut(now, path))) {
    // The call may have been denied, or have failed.
    const status = await tree.status(path);
    if (status && (!tree.local || status.changed >= start.taken - TICK_MS)) uncovered.add(path);
  }
  if (only && ranOthers) uncovered.add(ANY_FILE);

  function* files(): Iterable<Change> {
    for (const change of changed) {
      const [before, after] = [change.before, change.after].map((copy) => copy && cache.read(copy));
      if (!sameContent(before, after)) yield { ...change, before, after, late: late.has(change.path) || undefined };
    }
  }
  const [made, removed] = [found.made.filter(holdsOurs), found.removed.filter(holdsOurs)];
  return { files: files(), made, removed, uncovered: [...uncovered] };
}

/** New files that are older than the snapshot, and not in it. Undo cannot put them back where they came from. */
async function movedIn({ tree, cache }: Copies, files: Change<Copy>[], start: Snapshot): Promise<string[]> {
  const digest = (copy: Copy) => contentVersion(cache.read(copy).bytes);
  const old = [];
  for (const { path, before, after } of tree.local ? files : []) {
    const written = before || !after ? undefined : (await tree.status(path))?.written;
    if (after && written && written < start.taken - TICK_MS) old.push({ path, after });
  }
  const known = new Set(old.length ? files.map(({ before }) => before && digest(before)) : []);
  return old.filter(({ after }) => !known.has(digest(after))).map(({ path }) => path);
}
