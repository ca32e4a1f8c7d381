// Writes recorded changes to a workspace.

import { type Entry, SwornError, type Workspace } from "../core/index.ts";
import { type Change, type Changes, changeEvents, netChanges, type ReadBlob, sameContent } from "../rules/changes.ts";
import { listed } from "./changes.ts";
import { type FileTree, fileTreeOf, put, setFolder } from "./file-tree.ts";

/** The largest file that undo covers. */
export const MAX_COPY = 64 * 2 ** 20;

/**
 * Takes each file from `before` to `after`. One that is at neither is kept as it is, unless `overwrite` is set.
 * One that is already at `after` counts as done, so that it is safe to run again after a crash.
 */
export async function applyChanges(tree: FileTree, changes: Changes, overwrite = false) {
  const done: Required<Omit<Changes, "uncovered">> = { files: [], made: [], removed: [] };
  const kept: string[] = [];

  async function move({ path, before, after, late }: Change): Promise<boolean> {
    const status = await tree.status(path);
    if (status?.type === "directory") return !after;
    if (status && (status.type === "other" || status.size > MAX_COPY)) return false;
    const now = status && (await tree.read(path, status));
    if (status && !now) return false;
    if (sameContent(now, after)) return true;
    if (!overwrite && (late || !sameContent(now, before))) return false;
    await put(tree, path, after, now);
    return true;
  }
  async function moveAll(files: Change[]): Promise<void> {
    for (const change of files) {
      if (await move(change).catch(() => false)) done.files.push({ ...change, late: undefined });
      else kept.push(change.path);
    }
  }

  // What goes is cleared first, since a file may take the place of a folder, or a folder of a file.
  await moveAll(changes.files.filter(({ after }) => !after));
  for (const path of (changes.removed ?? []).toSorted().reverse())
    if (await setFolder(tree, path, false)) done.removed.push(path);
  for (const path of (changes.made ?? []).toSorted()) if (await setFolder(tree, path, true)) done.made.push(path);
  await moveAll(changes.files.filter(({ after }) => after));
  return { done, kept: kept.sort() };
}

/**
 * Brings a checkout of a session's base commit to where the record leaves it. Each recorded file gets its last
 * recorded content, whatever is there. Resolves to the paths that may have changed and that the record does not hold.
 */
export async function rebuild(workspace: Workspace, events: readonly Entry[], readBlob: ReadBlob): Promise<string[]> {
  const gone = events.find(({ kind, body }) => kind === "changes.files" && !body);
  if (gone)
    throw new SwornError("invalid", `The files of event ${gone.seq} were withheld or erased, so none was rebuilt.`);
  const changes = await netChanges(changeEvents(events), readBlob);
  const { kept } = await applyChanges(await fileTreeOf(workspace), changes, true);
  if (kept.length) throw new SwornError("storage", `Cannot rebuild ${listed(kept)} in ${workspace.root}.`);
  return changes.uncovered ?? [];
}
