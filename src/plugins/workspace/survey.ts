// Finds what the policy describes by pattern, since the OS needs each path by name.
import { readFileSync } from "node:fs";
import { basename, dirname, join, relative } from "node:path";
import { SwornError } from "../../plugin/index.ts";
import { type Repository, repositoriesOver, repository, repositoryAt } from "./git.ts";
import type { Guard } from "./guards.ts";
import type { Policy } from "./policy.ts";
import { entriesOf, identity, isUnder, peek, realPath } from "./site.ts";

export const MAX_FOLDERS = 50_000;
const DEPENDENCIES = new Set(["node_modules", ".venv", "__pycache__", ".cache", ".cargo", ".rustup", ".npm"]);

/** Breadth first. `visit` says whether to go into a folder. False if the limit cut it short. */
async function walk(roots: string[], visit: (path: string, isFolder: boolean) => boolean): Promise<boolean> {
  const folders = [...roots];
  for (const [count, folder] of folders.entries()) {
    if (count === MAX_FOLDERS) return false;
    if (count % 256 === 255) await new Promise(setImmediate);
    for (const entry of entriesOf(folder)) {
      const path = `${folder === "/" ? "" : folder}/${entry.name}`;
      if (visit(path, entry.isDirectory()) && entry.isDirectory()) folders.push(path);
    }
  }
  return true;
}

export interface Survey {
  policy: Policy;
  began: number;
  /** Submodules and linked worktrees too. */
  repositories: Repository[];
  /** Their git folders, by path and by identity, since the user may rename one. */
  known: Set<string>;
  guards: Guard[];
  complete: boolean;
}

/** It passes over the repositories whose git folders `except` has. */
export async function survey(policy: Policy, except?: Map<string, unknown>): Promise<Survey> {
  const began = Date.now();
  if (!policy.site.confined || policy.readOnly)
    return { policy, began, repositories: [], known: new Set(), guards: [], complete: true };
  const repositories = [...repositoriesOver(policy.root)];
  const roots = policy.rules.filter(({ path, right }) => right === "write" && path !== policy.site.cache);
  const complete = await walk(
    roots.map(({ path }) => path).filter((path) => !policy.gitFolders.includes(path)),
    (path, isFolder) => {
      if (!path.endsWith("/.git"))
        return isFolder && !DEPENDENCIES.has(basename(path)) && policy.ruleFor(path) === "write";
      const top = dirname(path);
      if (top !== policy.root) repositories.push(repositoryAt(top) ?? repository(path, top));
      return false;
    },
  );
  // A set's iterator also visits what is added on the way.
  const folders = new Set(repositories.flatMap(({ git, common }) => [git, common]));
  for (const git of folders)
    await walk([join(git, "modules"), join(git, "worktrees")], (path, isFolder) => {
      if (!isFolder || !peek(join(path, "HEAD"))) return true;
      folders.add(path);
      return false;
    });
  for (const { git } of repositories) folders.delete(git);
  repositories.push(...[...folders].map((git) => repository(git)));
  const kept = repositories.filter(({ git }) => !except?.has(git));
  const known = new Set(kept.flatMap(({ git }) => [git, identity(git) ?? git]));
  return { policy, began, repositories: kept, known, guards: policy.guards.all(kept), complete };
}

/** A read-only mount does not stop a connection to a socket in it, so each that the machine serves is covered. */
export function sockets({ site }: Policy): string[] {
  if (!site.ownTmp) return [];
  const bound = readFileSync("/proc/net/unix", "utf8").match(/(?<= )\/.*/g) ?? [];
  // These may be served from another network namespace, which that list leaves out.
  const named = [site.host.env.SSH_AUTH_SOCK, site.host.env.DOCKER_HOST?.replace("unix://", "")];
  const paths = [...new Set([...bound, ...named])].flatMap((path) => (path?.startsWith("/") ? realPath(path) : []));
  return paths.filter((path) => peek(path)?.isSocket() && (process.getuid?.() !== 0 || isOpenToRoot(dirname(path))));
}

/** Inside the walls root has no special powers. What it cannot reach there needs no cover, and could not be given one. */
function isOpenToRoot(folder: string): boolean {
  const { uid = 0, gid = 0, mode = 0 } = peek(folder) ?? {};
  const enters = uid === 0 || mode & (process.getgroups?.().includes(gid) ? 0o011 : 0o001);
  return Boolean(enters) && (folder === "/" || isOpenToRoot(dirname(folder)));
}

/** What the globs of `walls.hide` match now. */
export async function matchesOf(policy: Policy): Promise<string[]> {
  const found: string[] = [];
  const bases = policy.globs.map((glob) =>
    join(policy.root, glob.replace(/[^/]*[*?[{].*/, ""), ".").replace(/(.)\/$/, "$1"),
  );
  const complete = await walk([policy.root], (path) => {
    if (!bases.some((base) => isUnder(path, base) || isUnder(base, path))) return false;
    if (!policy.matches(relative(policy.root, path))) return true;
    found.push(realPath(path));
    return false;
  });
  if (complete) return found;
  const globs = policy.globs.join(", ");
  throw new SwornError(
    "limit",
    `Cannot hide ${globs}: that means searching over ${MAX_FOLDERS} folders. Narrow the patterns.`,
  );
}
