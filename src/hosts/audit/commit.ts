// Builds a commit from the record and not from the work tree, so that the user's own changes stay out of it.

import { existsSync, mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { counted } from "../../core/text.ts";
import { type Content, changeEvents, gitMode, listed } from "../../plugin/changes.ts";
import { git, tryGit } from "../../plugin/git.ts";
import { isKind, oneLine, SwornError } from "../../plugin/index.ts";
import type { Agent } from "../../sdk/agent.ts";
import { carry, changesByPath, sameInGit } from "../../verify/patches.ts";
import { formatTrailer, trailersIn } from "../../verify/repository.ts";
import { recordedSession } from "../cli/recorded.ts";
import { openRepository } from "./repository.ts";

type Files = [path: string, content: Content | undefined][];

/** Returns a sentence for the user. */
export async function commitSession(agent: Agent, wanted: string | undefined, message?: string): Promise<string> {
  const { id, events, heads, state, readBlob } = await recordedSession(agent, wanted);
  const cwd = await answer(["rev-parse", "--show-toplevel"], agent.cwd);
  if (!cwd) throw new SwornError("usage", `${agent.cwd} is not in a git repository.`);
  const refuse = (why: string) => new SwornError("invalid", `Nothing was committed. ${why}`);
  if (await answer(["rev-parse", "-q", "--verify", "MERGE_HEAD"], cwd)) throw refuse("Finish the merge first.");
  const parent = await answer(["rev-parse", "-q", "--verify", "HEAD"], cwd);

  const grep = ["rev-list", "-1", "--format=%B", "-F", `--grep=Sworn-Session: ${id} `, "HEAD", "--"];
  const earlier = trailersIn((await answer(grep, cwd)) ?? "").findLast(({ session }) => session === id);
  const fresh = events.slice(earlier?.size ?? 0);
  if (fresh.some(({ kind, body }) => kind === "changes.files" && !body))
    throw refuse("Some of its changes were erased.");
  const recorded = await changesByPath(changeEvents(fresh), readBlob);
  const start = await (await openRepository(cwd, undefined)).read(parent, [...recorded.keys()]);
  const carried = [...recorded].map(([path, changes]) => ({ path, ...carry(start.get(path), changes) }));
  const changed = carried.filter(({ path, content }) => !sameInGit(start.get(path), content));
  if (!changed.length) throw refuse(`Session ${id} has no changes that are not committed.`);

  const staged = new Set((await git(["diff", "--cached", "--name-only", "--no-renames", "-z"], { cwd })).split("\0"));
  const isNested = (path: string): boolean =>
    path !== "." && (existsSync(join(cwd, path, ".git")) || isNested(dirname(path)));
  const written = changed.flatMap(({ path, content }) => (content && !content.link ? path : []));
  const filtered = await convertedByGit(cwd, written);
  const obstacles = {
    "must go through a git filter or encoding, which Sworn never runs": changed.filter(({ path }) =>
      filtered.has(path),
    ),
    "hold other changes that cannot be told from the session's": changed.filter(({ tangled }) => tangled),
    "have staged changes, which would be lost": changed.filter(({ path }) => staged.has(path)),
    "are in another repository": changed.filter(({ path }) => isNested(dirname(path))),
  };
  for (const [why, files] of Object.entries(obstacles)) {
    if (files.length)
      throw refuse(`These files ${why}: ${listed(files.map(({ path }) => path))}. Commit them with git.`);
  }

  const task = fresh.find((entry) => isKind(entry, "message"))?.body.text.trim();
  const subject = message?.trim() || oneLine(state.name ?? task?.split("\n", 1)[0] ?? `Session ${id}`, 72);
  const { size, root } = heads.at(-1) as (typeof heads)[number];
  const files: Files = changed.map(({ path, content }) => [path, content]);
  const commit = await writeCommit(cwd, parent, files, `${subject}\n\n${formatTrailer({ session: id, size, root })}\n`);
  return `Committed ${counted(files.length, "file")} as ${commit.slice(0, 12)}. To check it: sworn verify ${id} --commit HEAD`;
}

/** Committed as it is, such a file would skip its encryption, or its move to LFS. */
async function convertedByGit(cwd: string, paths: string[]): Promise<Set<string | undefined>> {
  const input = paths.map((path) => `${path}\0`).join("");
  const listed = await git(["check-attr", "-z", "--stdin", "filter", "working-tree-encoding"], { cwd, input });
  const rows = [...listed.matchAll(/([^\0]+)\0[^\0]+\0([^\0]*)\0/g)];
  return new Set(rows.flatMap(([, path, value]) => (value === "unspecified" || value === "unset" ? [] : path)));
}

async function answer(args: string[], cwd: string): Promise<string | undefined> {
  const { code, stdout } = await tryGit(args, { cwd });
  return code ? undefined : String(stdout).replace(/\n$/, "");
}

async function writeCommit(cwd: string, parent: string | undefined, files: Files, message: string): Promise<string> {
  const blobs = files.flatMap(([, content]) =>
    content
      ? [Buffer.from(`blob\nmark :1\ndata ${content.bytes.length}\n`), content.bytes, Buffer.from("\nget-mark :1\n")]
      : [],
  );
  const ids = (await git(["fast-import", "--quiet"], { cwd, input: Buffer.concat(blobs) })).split("\n").reverse();
  const none = "0".repeat(parent?.length ?? 40);
  const input = files
    .map(([path, content]) => `${content ? `${gitMode(content)} ${ids.pop()}` : `0 ${none}`}\t${path}\0`)
    .join("");
  const stage = (env?: Record<string, string>) =>
    git(["update-index", "-z", "--replace", "--index-info"], { cwd, env, input });

  const scratch = mkdtempSync(join(tmpdir(), "sworn-commit-"));
  try {
    const env = { GIT_INDEX_FILE: join(scratch, "index") };
    await git(["read-tree", parent ?? "--empty"], { cwd, env });
    await stage(env);
    const tree = await git(["write-tree"], { cwd, env });
    const identity = Object.entries(process.env).filter(([name]) => /^GIT_(AUTHOR|COMMITTER)_/.test(name));
    const how = { cwd, input: message, env: Object.fromEntries(identity) as Record<string, string> };
    const commit = await git(["commit-tree", tree, ...(parent ? ["-p", parent] : [])], how);
    await stage();
    await git(["update-ref", "-m", "sworn commit", "HEAD", commit, parent ?? ""], { cwd });
    return commit;
  } finally {
    rmSync(scratch, { recursive: true, force: true });
  }
}
