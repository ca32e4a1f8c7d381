// Which paths git tracks, since no ignore rule applies to those. Git is asked only when a rule matches something, and
// its answer is kept, across sessions, until its index changes.
import { existsSync, readFileSync, statSync } from "node:fs";
import { join, resolve } from "node:path";
import { projectKey } from "../../plugin/index.ts";
import { repositoryTop, textAt } from "./rules.ts";

export interface Index {
  /** Changes when the index does. */
  stamp: string;
  /** Takes a path from the workspace's root. One that ends in a slash asks about anything under it. */
  has(path: string): Promise<boolean>;
}

function stampOfIndex(top: string): string | undefined {
  const linked = /^gitdir: (.*)/.exec(textAt(join(top, ".git")) ?? "")?.[1];
  try {
    const { ino, size, ctimeMs } = statSync(resolve(top, linked ?? ".git", "index"));
    return `${ino}:${size}:${ctimeMs}`;
  } catch {
    return undefined;
  }
}

/** One character for each byte, so that the paths compare in git's order. */
async function listTracked(cwd: string, stamp: string, cache: string): Promise<string[]> {
  const file = join(cache, `${projectKey(cwd)}.tracked`);
  const kept = existsSync(file) ? readFileSync(file, "latin1").split("\0") : [];
  if (kept[0] === stamp) return kept.slice(1, -1);
  const [{ tryGit }, { replaceFile }] = await Promise.all([
    import("../../plugin/git.ts"),
    import("../../plugin/own-file.ts"),
  ]);
  // Without a git that can read this repository, the rules alone decide.
  const listed = await tryGit(["ls-files", "-z"], { cwd }).catch(() => undefined);
  if (listed?.code !== 0) return [];
  replaceFile(file, Buffer.concat([Buffer.from(`${stamp}\0`), listed.stdout]));
  return listed.stdout.toString("latin1").split("\0").slice(0, -1);
}

function holds(sorted: string[], path: string): boolean {
  let [low, high] = [0, sorted.length];
  while (low < high) {
    const middle = (low + high) >> 1;
    if ((sorted[middle] as string) < path) low = middle + 1;
    else high = middle;
  }
  return path.endsWith("/") ? (sorted[low]?.startsWith(path) ?? false) : sorted[low] === path;
}

/** Gives the index, as it is now, of the repository that holds a folder of the workspace. */
export function indexesUnder(root: string, cache: string): (folder: string) => Index {
  const known = new Map<string, Index>();
  return (folder) => {
    const cwd = resolve(root, folder);
    const top = repositoryTop(cwd);
    const stamp = top && stampOfIndex(top);
    if (!stamp) return NO_INDEX;
    let paths: Promise<string[]> | undefined;
    const has = async (path: string) => {
      paths ??= listTracked(cwd, stamp, cache);
      return holds(await paths, Buffer.from(path.slice(folder.length)).toString("latin1"));
    };
    if (known.get(folder)?.stamp !== stamp) known.set(folder, { stamp, has });
    return known.get(folder) as Index;
  };
}

export const NO_INDEX: Index = { stamp: "none", has: async () => false };
