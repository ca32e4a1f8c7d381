// What every kind of workspace shares about walls.
import { joinWalls, type Walls } from "../core/workspace.ts";
import type { Settings } from "../settings/schema.ts";

/** The walls that stand around commands. */
export interface Standing {
  by: "bubblewrap" | "namespaces+landlock" | "namespaces" | "landlock" | "seatbelt" | "ssh" | "e2b" | "none";
  writes: boolean;
  reads: boolean;
  network: boolean;
  /** Git's hooks and settings, and hidden paths, inside the workspace. */
  guards: boolean;
  /** Commands can neither see nor signal other processes. */
  processes: boolean;
}

declare module "../core/events.ts" {
  interface Bodies {
    /** Recorded before the first command of each run. A call's own changes are the `walls` of its intent. */
    "workspace.walls": Standing & { mode: string; write: string[]; machine?: string };
  }
}

export const isUnder = (path: string, folder: string): boolean =>
  path.startsWith(folder) && (path.length === folder.length || path[folder.length] === "/" || folder === "/");

export const isGlob = (pattern: string): boolean => /[*?[{]/.test(pattern);

/** The folders that a glob starts with, or the whole of a plain path. */
export const fixedPart = (pattern: string): string => pattern.replace(/[^/]*[*?[{].*/, "");

const tidy = (list: string[] = []) => [...new Set(list)].sort();

/** Returns the function behind `within`, which makes one view for each root and set of walls. */
export function viewCache<View>(make: (walls: Walls, root: string) => View) {
  const views = new Map<string, View>();
  return (held: Walls, more: Walls, root: string): View => {
    const { readOnly, network, write, hide, env } = joinWalls(held, more) ?? more;
    const walls = { readOnly: Boolean(readOnly), network: Boolean(network), write: tidy(write), hide: tidy(hide), env };
    const key = JSON.stringify([root, walls]);
    const view = views.get(key) ?? make(walls, root);
    views.set(key, view);
    return view;
  };
}

/** What is in the brackets of each rule of one kind. */
export const rulePatterns = (rules: Iterable<string> = [], kind: string): string[] =>
  [...rules].flatMap((rule) => (rule.startsWith(`${kind}(`) ? rule.slice(kind.length + 1, -1) : []));

/** The paths that the user's rules hide from every call. */
export const deniedReads = ({ permissions }: Settings): string[] => rulePatterns(permissions?.deny, "read");
