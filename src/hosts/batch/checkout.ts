// A task's own copy of a repository. Each attempt gets a new folder, so one that was given up for dead spoils no other.
import { execFile } from "node:child_process";
import { existsSync, lstatSync, mkdirSync, mkdtempSync, readdirSync, realpathSync } from "node:fs";
import { rm, rmdir } from "node:fs/promises";
import { join } from "node:path";
import { promisify } from "node:util";
import { objectFormat } from "../../plugin/binary-patch.ts";
import { discard } from "../../plugin/disk.ts";
import { messageOf, type Paths, projectKey, SwornError } from "../../plugin/index.ts";

const folderOf = (paths: Paths, session: string) => join(paths.cache, "checkouts", session);

export function newCheckout(paths: Paths, session: string): string {
  mkdirSync(folderOf(paths, session), { recursive: true, mode: 0o700 });
  return realpathSync.native(mkdtempSync(join(folderOf(paths, session), "repo-")));
}

/**
 * Git may use its transports and the user's logins here, since nothing of the project's has had a say yet.
 * Resolves to the files that are committed in folders which snapshots do not see.
 */
export async function checkOut(cwd: string, repo: string, revision: string, signal: AbortSignal): Promise<string[]> {
  const inherited = Object.entries(process.env).filter(([name]) => !/^GIT_(DIR|WORK_TREE|INDEX_FILE)$/.test(name));
  const env = {
    ...Object.fromEntries(inherited),
    GIT_TERMINAL_PROMPT: "0",
    GIT_ALLOW_PROTOCOL: "file:git:http:https:ssh",
  };
  const git = (...args: string[]) =>
    promisify(execFile)("git", ["-C", cwd, "-c", "core.hooksPath=/dev/null", "-c", "maintenance.auto=false", ...args], {
      env,
      signal,
      maxBuffer: Number.POSITIVE_INFINITY,
    });
  async function fetchAlone(format: string): Promise<string> {
    await rm(join(cwd, ".git"), { recursive: true, force: true });
    await git("init", "-q", "--template=", `--object-format=${format}`);
    await git("fetch", "-q", "--depth=1", "--", repo, revision);
    return "FETCH_HEAD";
  }
  try {
    const commit = await fetchAlone("sha1")
      // Git fetches only into a repository of the same format. Asking first would cost every task a connection.
      .catch(async () => fetchAlone(objectFormat((await git("ls-remote", "--heads", "--tags", "--", repo)).stdout)))
      // Only a full name can be fetched alone. A short id or main~2 needs the history.
      .catch(() =>
        git("fetch", "-q", "--tags", "--update-head-ok", "--", repo, "+refs/heads/*:refs/heads/*").then(() => revision),
      );
    await git("switch", "-q", "--force", "--detach", commit);
    const unseen = ["node_modules", ".venv", "__pycache__"].flatMap((name) => ["-x", name]);
    const { stdout } = await git("ls-files", "-z", "--cached", "--ignored", ...unseen);
    return stdout.split("\0").filter(Boolean);
  } catch (error) {
    const cause = (error as { stderr?: string }).stderr?.trim() || messageOf(error);
    throw new SwornError("unavailable", `Cannot check out ${revision} of ${repo}: ${cause}`);
  }
}

/** Gives a function that lists those of the files that have been written or removed since now. */
export function watchFiles(cwd: string, paths: string[]): () => string[] {
  const stampOf = (path: string) => {
    try {
      return lstatSync(join(cwd, path)).ctimeMs;
    } catch {
      return undefined;
    }
  };
  const stamps = paths.map(stampOf);
  return () => paths.filter((path, at) => stampOf(path) !== stamps[at]);
}

/** Removes one checkout of a session, or all of them, with what the plugins have cached for each. */
export async function discardCheckouts(paths: Paths, session: string, only?: string): Promise<void> {
  const folder = folderOf(paths, session);
  if (!existsSync(folder)) return;
  const checkouts = only ? [only] : readdirSync(folder).map((name) => join(realpathSync.native(folder), name));
  const cached = checkouts.flatMap((cwd) =>
    ["snapshots", "build"].map((kind) => join(paths.cache, kind, projectKey(cwd))),
  );
  // Only a folder that resists is removed the slow way, which holds up the other tasks.
  const remove = (path: string) => rm(path, { recursive: true, force: true }).catch(() => discard(path));
  await Promise.all([...checkouts, ...cached].map(remove));
  await rmdir(folder).catch(() => {});
}
