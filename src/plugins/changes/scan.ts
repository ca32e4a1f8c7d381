// Takes a snapshot: looks at what is there, and copies only what the snapshot before does not already hold.

import { type FileTree, MAX_FILE, type Status } from "../../plugin/file-tree.ts";
import { SwornError } from "../../plugin/index.ts";
import { MAX_COPY } from "../../plugin/restore.ts";
import type { Cache } from "./cache.ts";
import { chargeFor, fitting, isGenerated, smallFolders } from "./ignored.ts";
import { ALWAYS, type Rules } from "./rules.ts";
import { type Folder, IGNORED, type Item, itemsOf, type Snapshot } from "./snapshot.ts";
import { touchedFolders } from "./touched.ts";
import { type Index, NO_INDEX } from "./tracked.ts";

/** Ignored and large files have a room of their own, so that they never cost the rest its snapshot. */
const LIMITS = {
  local: { count: 200_000, megabytes: 1024, file: MAX_COPY, room: 128 * 2 ** 20 },
  remote: { count: 1_000, megabytes: 32, file: MAX_FILE, room: 4 * 2 ** 20 },
};
/** A database that a server keeps writing would otherwise be copied twice a step, until the disk is full. */
const CHURN_BYTES = 256 * 2 ** 20;
/** The longest that a scan keeps a streaming reply or a key press waiting. */
const SLICE_MS = 8;
const READS_AT_ONCE = 32;

export interface Scan {
  tree: FileTree;
  cache: Cache;
  /** The rules at the root, and those with which a nested repository starts again. */
  rules: Rules;
  bare: Rules;
  indexOf(folder: string): Index;
  previous?: Snapshot;
  /** Looks at these files alone. */
  only?: string[];
  signal?: AbortSignal;
}

const stampOf = ({ inode = 0, size, changed }: Status) => `${inode}:${size}:${changed}`;

/** Whether a new snapshot would be sure to show this file as the given one does. */
export async function isCurrent(tree: FileTree, { folders }: Snapshot, path: string): Promise<boolean> {
  const folder = path.slice(0, path.lastIndexOf("/") + 1);
  const item = itemsOf(folders.get(folder)).get(path.slice(folder.length));
  const status = await tree.status(path);
  if (status) return item?.[1] === stampOf(status);
  return !item && folders.has(folder) && (await tree.status(folder.slice(0, -1))) !== undefined;
}

/** Throws `limit`, before it copies anything, if the workspace is too large. */
export async function scan({ tree, cache, rules, bare, indexOf, previous, only, signal }: Scan): Promise<Snapshot> {
  const snapshot: Snapshot = { taken: Date.now(), folders: new Map(), count: 0, bytes: 0, shelved: 0, unwatched: [] };
  const limit = LIMITS[tree.local ? "local" : "remote"];
  const base = tree.workspace.root.replace(/\/?$/, "/");
  const touched = tree.local && previous && !only ? await touchedFolders(base, previous, cache.folder) : undefined;
  const listed: { path: string; folder: Folder; items: Item[] }[] = [];
  const toCopy: { path: string; status: Status; item: Item; folder: Folder }[] = [];
  const isSmall = smallFolders();

  let rested = performance.now();
  async function rest(): Promise<void> {
    if (performance.now() - rested < SLICE_MS) return;
    await new Promise(setImmediate);
    signal?.throwIfAborted();
    rested = performance.now();
  }

  /** A second write within the same tick of the file system's clock would leave the same stamp. */
  function trustedStamp(status: Status): string {
    const tick = tree.local && status.changed % 10 ? 20 : 2000;
    return status.changed && status.changed < snapshot.taken - tick ? stampOf(status) : "";
  }

  async function list(path: string, stamp: string, above: Rules, outer: Index): Promise<Folder | undefined> {
    const all = await tree.list(path);
    if (!all) return undefined;
    const rulesFile = all.includes(".gitignore") ? await tree.status(`${path}.gitignore`) : undefined;
    const readable = rulesFile?.type === "file" && rulesFile.size <= MAX_FILE;
    const own = readable ? await tree.read(`${path}.gitignore`, rulesFile) : undefined;
    const ignore = own && new TextDecoder().decode(own.bytes);
    const isRepository = (path !== "" && !above.ignoresAll && all.includes(".git")) || undefined;
    const folder: Folder = {
      stamp,
      inherited: above.key,
      ignore,
      isRepository,
      folders: [],
      items: "",
      count: 0,
      bytes: 0,
      shelved: 0,
    };
    const ignores = await rulesIn(path, folder, above).matcher();
    const git = indexIn(path, folder, outer);
    const names = only ? all.filter((name) => only.some((file) => `${file}/`.startsWith(`${path}${name}/`))) : all;
    const known = itemsOf(previous?.folders.get(path));
    const statuses = names.map((name) => tree.status(path + name));
    const items: Item[] = [];
    for (const [index, status] of (tree.local ? (statuses as Status[]) : await Promise.all(statuses)).entries()) {
      const name = names[index] as string;
      const isFolder = status?.type === "directory";
      const old = known.get(name);
      let ignored = ignores(path, name, isFolder);
      if (ignored && !ALWAYS.test(name)) {
        folder.index = git.stamp;
        ignored = !(await git.has(`${path}${name}${isFolder ? "/" : ""}`));
        if (!ignored && isFolder) folder.forced = [...(folder.forced ?? []), name];
      }
      // What the sandbox will not let be written cannot change, and all that it hides is among that.
      if ((ignored && isGenerated(name, isFolder)) || !tree.workspace.mayWrite(base + path + name))
        items.push([name, IGNORED]);
      else if (isFolder) {
        folder.folders.push(name);
        if (ignored) folder.ignored = [...(folder.ignored ?? []), name];
      } else if (!status) items.push([name, "out of reach"]);
      else if (status.type === "other") items.push([name, IGNORED]);
      else if (status.size > limit.file) items.push([name, stampOf(status)]);
      else {
        const shelved = ignored || status.size > MAX_FILE;
        const copy = old?.[1] === stampOf(status) ? old[2] : undefined;
        const item: Item = shelved ? [name, stampOf(status), copy, true] : [name, stampOf(status), copy];
        items.push(item);
        if (!copy) toCopy.push({ path: path + name, status, item, folder });
        if (!shelved) folder.bytes += status.size;
        else if (copy) folder.shelved += chargeFor(status.size);
      }
    }
    folder.count = names.length;
    listed.push({ path, folder, items });
    return folder;
  }

  const rulesIn = (path: string, { isRepository, ignore }: Folder, above: Rules) =>
    (isRepository ? bare : above).with(path, ignore);

  const indexIn = (path: string, { isRepository }: Folder, outer: Index) =>
    isRepository && tree.local ? indexOf(path) : outer;

  async function visit(path: string, above: Rules, outer: Index): Promise<void> {
    await rest();
    const status = await tree.status(path.slice(0, -1));
    const old = previous?.folders.get(path);
    const same =
      status &&
      touched?.has(path) === false &&
      old?.stamp === stampOf(status) &&
      old.inherited === above.key &&
      (!old.index || old.index === indexIn(path, old, outer).stamp);
    const folder = same ? old : status?.type === "directory" && (await list(path, trustedStamp(status), above, outer));
    if (!folder) return;
    snapshot.folders.set(path, folder);
    snapshot.count += folder.count;
    snapshot.bytes += folder.bytes;
    snapshot.shelved += folder.shelved;
    if (snapshot.count > limit.count || snapshot.bytes > limit.megabytes * 2 ** 20) {
      throw new SwornError("limit", `it holds over ${limit.count.toLocaleString("en")} files or ${limit.megabytes} MB`);
    }
    const inner = rulesIn(path, folder, above);
    const git = indexIn(path, folder, outer);
    for (const name of folder.folders) {
      const below = `${path}${name}/`;
      if (!folder.ignored?.includes(name))
        await visit(below, folder.forced?.includes(name) ? inner.closed() : inner, git);
      // With no index, the folder above is ignored whole too, and this one was counted with it.
      else if (only || (above.ignoresAll && git === NO_INDEX) || (tree.local && isSmall(base + below)))
        await visit(below, inner.closed(), NO_INDEX);
      else snapshot.unwatched.push(below);
    }
  }

  async function copy({ path, status, item, folder }: (typeof toCopy)[number]): Promise<void> {
    const content = await tree.read(path, status);
    if (!content) return;
    [item[1], item[2]] = [trustedStamp(status), cache.keep(content)];
    if (!item[3]) return;
    cache.spentOn.set(path, (cache.spentOn.get(path) ?? 0) + status.size);
    folder.shelved += chargeFor(status.size);
    snapshot.shelved += chargeFor(status.size);
  }

  await visit("", rules, tree.local ? indexOf("") : NO_INDEX);
  const forShelf = toCopy.filter(({ item, path }) => item[3] && (cache.spentOn.get(path) ?? 0) < CHURN_BYTES);
  const chosen = [...toCopy.filter(({ item }) => !item[3]), ...fitting(forShelf, limit.room - snapshot.shelved)];
  for (let at = 0; at < chosen.length; at += READS_AT_ONCE) {
    await Promise.all(chosen.slice(at, at + READS_AT_ONCE).map(copy));
    await rest();
  }
  for (const { path, folder, items } of listed) {
    folder.items = JSON.stringify(items);
    const old = previous?.folders.get(path);
    if (old?.items === folder.items && old.stamp === folder.stamp && old.inherited === folder.inherited) {
      const shapeOf = ({ folders, forced, ignored, index }: Folder) =>
        JSON.stringify([folders, forced, ignored, index]);
      if (shapeOf(old) === shapeOf(folder)) snapshot.folders.set(path, old);
    }
  }
  return snapshot;
}
