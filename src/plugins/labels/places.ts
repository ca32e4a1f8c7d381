// The labelled paths as they are on disk: under every spelling, and behind links.
import { existsSync, readdirSync, realpathSync } from "node:fs";
import { dirname, join, relative } from "node:path";
import { joinLabels } from "../../plugin/index.ts";
import { isUnder } from "../../plugin/walls.ts";
import { foldedName, governed, isAt, type LabelPolicy, labelsOfPath, type Place, placesOf } from "../../rules/flows.ts";
import type { Registry } from "./registry.ts";

export const ancestry = (path: string): string[] =>
  dirname(path) === path ? [path] : [path, ...ancestry(dirname(path))];

export const repositoryAbove = (folder: string) => ancestry(folder).find((above) => existsSync(join(above, ".git")));

export function entriesOf(folder: string) {
  try {
    return readdirSync(folder, { withFileTypes: true });
  } catch {
    return []; // Missing, or closed to commands too.
  }
}

/** The real paths that exist under this name, in any letter case below `from`. */
function spellings(from: string, path: string): string[] {
  if (!isUnder(path, from) || path === from) return existsSync(path) ? [realpathSync.native(path)] : [];
  const name = foldedName(relative(dirname(path), path));
  return spellings(from, dirname(path)).flatMap((folder) =>
    entriesOf(folder).flatMap((entry) =>
      foldedName(entry.name) === name ? spellings(path, join(folder, entry.name)) : [],
    ),
  );
}

/** The sandbox's globs mind letter case, and the policy's do not. */
const inAnyCase = (glob: string) =>
  glob.replace(/\[[^\]]*\]|\p{L}/gu, (found) =>
    found.startsWith("[") ? found : `[${found.toLowerCase()}${found.toUpperCase()}]`,
  );

/** The sandbox takes globs only under its root, so the others are looked up here. */
function matchesOutside(place: Place, root: string): string[] {
  const [folders, found] = [[place.base], [] as string[]];
  for (const folder of folders) {
    for (const entry of entriesOf(folder)) {
      const path = join(folder, entry.name);
      if (isAt(place, path)) found.push(path);
      else if (entry.isDirectory() && entry.name !== ".git" && !(path === root && place.glob.startsWith("**/")))
        folders.push(path);
    }
  }
  return found;
}

export class Places {
  constructor(
    private readonly policy: LabelPolicy,
    private readonly registry: Registry,
    private readonly cwd: string,
  ) {}

  /** A relative path counts from the project, from a subagent's own root, and from the top of their repositories. */
  all(root: string): Place[] {
    const anchors = new Set([this.cwd, root].flatMap((folder) => [folder, repositoryAbove(folder) ?? folder]));
    return [...anchors].flatMap((anchor) =>
      placesOf(this.policy, anchor).flatMap((place) =>
        [...new Set([place.base, ...spellings(anchor, place.base)])].map((base) => ({ ...place, base })),
      ),
    );
  }

  /** Returns the function that gives an absolute path's labels, as things stand now. */
  lookUp(root: string): (path: string) => string[] {
    const [places, written] = [this.all(root), this.registry.files()];
    return (path) => {
      const taken = ancestry(path).flatMap((above) => written.get(above) ?? []);
      return joinLabels(labelsOfPath(places, path), governed(this.policy, taken));
    };
  }

  /** Files that took a label in other projects, but for those that the policy names, which the verifier looks for. */
  writtenOutside(root: string): string[] {
    const named = placesOf(this.policy, root).map(({ pattern }) => pattern);
    return [...this.registry.files().keys()].filter((path) => !isUnder(path, root) && !named.includes(path));
  }

  /** What a call that takes these labels must not see. */
  hiddenFrom(taken: readonly string[], root: string): string[] {
    const exceeds = (labels: string[]) => governed(this.policy, labels).some((label) => !taken.includes(label));
    const stated = this.all(root).flatMap((place) => {
      const { pattern, base, glob, labels } = place;
      if (!exceeds(labels)) return [];
      // The verifier looks for the pattern itself.
      if (!glob) return [pattern, base];
      if (isUnder(base, root)) return [pattern, join(relative(root, base), inAnyCase(glob))];
      return [pattern, ...matchesOutside(place, root)];
    });
    const written = [...this.registry.files()].flatMap(([path, labels]) => (exceeds(labels) ? path : []));
    // Other projects' files are hidden too, but not those that are gone. The disk does not show the sandbox's /tmp.
    return [...new Set([...stated, ...written.filter((path) => isUnder(path, "/tmp") || existsSync(path))])];
  }
}
