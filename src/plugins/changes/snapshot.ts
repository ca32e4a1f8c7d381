// A snapshot lists a workspace folder by folder, and says where each file's copy is.
import type { Change, Changes } from "../../plugin/changes.ts";

export type Copy = [pack: string, at: number, size: number, mode?: number | "link" | null];

/** An item with no copy was left out. An empty stamp never matches, so the file is read again. */
export type Item = [name: string, stamp: string, copy?: Copy | null, shelved?: true];
export const IGNORED = "ignored";

export interface Folder {
  stamp: string;
  /** Names the ignore rules that came from above. */
  inherited: string;
  /** Its own rules. */
  ignore?: string;
  isRepository?: boolean;
  /** The stamp of git's index, if a rule matches something here, which is then covered only if it is tracked. */
  index?: string;
  folders: string[];
  /** Those of its folders that are ignored, and hold tracked files. */
  forced?: string[];
  /** Those that are ignored whole, and are looked into while they are small. */
  ignored?: string[];
  /** Items as JSON, so that a folder in which nothing changed is never parsed. */
  items: string;
  count: number;
  bytes: number;
  /** The room that copies of its ignored and large files take. */
  shelved: number;
}

export interface Snapshot {
  /** When the scan began. */
  taken: number;
  /** By path: `""`, `src/` and so on. One that did not change is the same object as in the snapshot before. */
  folders: Map<string, Folder>;
  count: number;
  bytes: number;
  shelved: number;
  /** Ignored folders that were too large to look into. */
  unwatched: string[];
}

export const itemsOf = (folder: Folder | undefined): Map<string, Item> =>
  new Map(folder && (JSON.parse(folder.items) as Item[]).map((item) => [item[0], item]));

/** The files whose copies differ. What either side left out is never taken to be new or gone. */
export function compare(before: Snapshot, after: Snapshot): Required<Changes<Copy>> {
  const found = {
    files: [] as Change<Copy>[],
    made: [] as string[],
    removed: [] as string[],
    uncovered: [] as string[],
  };

  function visit(path: string, was: Folder | undefined, is: Folder | undefined): void {
    const [old, now] = was === is ? [] : [itemsOf(was), itemsOf(is)];
    const leftOut = (item: Item | undefined) => item !== undefined && !item[2];
    for (const name of new Set([...(old?.keys() ?? []), ...(now?.keys() ?? [])])) {
      const [a, b] = [old?.get(name), now?.get(name)];
      if (!leftOut(a) && !leftOut(b)) {
        const [before, after] = [a?.[2] ?? undefined, b?.[2] ?? undefined];
        if (String(before) !== String(after))
          found.files.push({ path: path + name, before, after, shelved: a?.[3] || b?.[3] });
        continue;
      }
      // A generated file that comes is no loss, and one that goes is.
      const isGone = !b && !is?.folders.includes(name);
      if (a?.[1] === IGNORED ? isGone : a?.[1] !== b?.[1] && (a || b?.[1] !== IGNORED))
        found.uncovered.push(path + name);
    }
    const [had, has] = [new Set(was?.folders), new Set(is?.folders)];
    for (const name of new Set([...had, ...has])) {
      if (leftOut(old?.get(name))) continue;
      const inner = `${path}${name}/`;
      const a = had.has(name) ? before.folders.get(inner) : undefined;
      const b = has.has(name) ? after.folders.get(inner) : undefined;
      // A folder that is named and not there could not be listed.
      if (leftOut(now?.get(name)) || (had.has(name) && !a) || (has.has(name) && !b)) {
        if (a || b || had.has(name) !== has.has(name)) found.uncovered.push(path + name);
        continue;
      }
      if (!a || !b) (b ? found.made : found.removed).push(path + name);
      visit(inner, a, b);
    }
  }

  visit("", before.folders.get(""), after.folders.get(""));
  return found;
}

/** Whether the snapshot leaves out this path, or a folder that holds it. */
export function leavesOut({ folders }: Snapshot, path: string): boolean {
  let folder = "";
  for (const name of path.split("/")) {
    const isFolder = folders.get(folder)?.folders.includes(name);
    const item = isFolder ? undefined : itemsOf(folders.get(folder)).get(name);
    if (item) return !item[2];
    folder += `${name}/`;
    if (isFolder && !folders.has(folder)) return true;
  }
  return false;
}
