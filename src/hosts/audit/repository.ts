import { SwornError } from "../../core/errors.ts";
import { git, tryGit } from "../../plugin/git.ts";
import type { Content } from "../../rules/changes.ts";
import type { Repository } from "../../verify/repository.ts";

const OBJECT_ID = /^([0-9a-f]{40}|[0-9a-f]{64})$/;
const SUBMODULE = "160000";

/**
 * The auditor's repository around `cwd`. Outside one, it has no commits. `revision` is the value of `--commit`.
 * The single-file verifier carries this too, so it uses only Node and `git`.
 */
export async function openRepository(cwd: string, revision: string | undefined): Promise<Repository> {
  // A replacement ref could show one commit's files under another's id.
  const options = { cwd, env: { GIT_NO_REPLACE_OBJECTS: "1" } };
  const trees = new Map<string, Map<string, { mode: string; id: string }>>();

  async function resolve(name: string): Promise<string | undefined> {
    const { code, stdout } = await tryGit(
      ["rev-parse", "-q", "--verify", "--end-of-options", `${name}^{commit}`],
      options,
    );
    return code ? undefined : String(stdout).trim();
  }

  /** Paths have one character for each byte, so that two names which are not UTF-8 stay two. */
  async function treeOf(commit = "") {
    if (commit && !trees.has(commit)) {
      const listing = await bytesFrom(["ls-tree", "-rz", "--full-tree", "--end-of-options", commit]);
      const entries = listing.toString("latin1").matchAll(/(\d+) \w+ (\w+)\t([^\0]+)\0/g);
      trees.set(commit, new Map(Array.from(entries, ([, mode = "", id = "", path = ""]) => [path, { mode, id }])));
    }
    return trees.get(commit) ?? new Map<string, never>();
  }

  async function bytesFrom(args: string[], input?: string): Promise<Buffer> {
    const { code, stdout, stderr } = await tryGit(args, { ...options, input });
    if (code) throw new SwornError("unavailable", `git ${args[0]} failed in ${cwd}: ${stderr.trim()}`);
    return stdout;
  }

  const id = revision === undefined ? undefined : await resolve(revision);
  if (revision !== undefined && !id) {
    throw new SwornError("usage", `There is no commit ${revision} in ${cwd}. Run this in a clone that has it.`);
  }
  return {
    commit: id ? { id, message: await git(["rev-list", "-1", "--format=%B", id], options) } : undefined,
    // The name comes from the record, and a branch's name would mean whatever the auditor has there.
    has: async (commit) => OBJECT_ID.test(commit) && (await resolve(commit).catch(() => undefined)) === commit,
    descends: async (commit, ancestor) =>
      !(await tryGit(["merge-base", "--is-ancestor", ancestor, commit], options)).code,

    async read(commit, paths) {
      const tree = await treeOf(commit);
      const entries = paths.flatMap((path) => {
        const entry = tree.get(Buffer.from(path).toString("latin1"));
        return entry ? { path, ...entry } : [];
      });
      const ids = entries.flatMap(({ mode, id }) => (mode === SUBMODULE ? [] : `${id}\n`)).join("");
      const output = ids ? await bytesFrom(["cat-file", "--batch=%(objectsize)"], ids) : Buffer.alloc(0);
      const files = new Map<string, Content>();
      let at = 0;
      for (const { path, mode, id } of entries) {
        if (mode === SUBMODULE) {
          // No link's target holds a NUL, so no recorded file can pass for this.
          files.set(path, { bytes: Buffer.from(`\0submodule ${id}`), link: true });
          continue;
        }
        const start = output.indexOf("\n", at) + 1;
        const size = Number(output.toString("latin1", at, start - 1));
        if (Number.isNaN(size)) throw new SwornError("not_found", `This clone lacks the content of ${path}. Fetch it.`);
        const bytes = output.subarray(start, start + size);
        files.set(path, mode === "120000" ? { bytes, link: true } : { bytes, mode: Number.parseInt(mode, 8) & 0o777 });
        at = start + size + 1;
      }
      return files;
    },

    async changed(from, to) {
      const [a, b] = [await treeOf(from), await treeOf(to)];
      const differs = (path: string) => a.get(path)?.id !== b.get(path)?.id || a.get(path)?.mode !== b.get(path)?.mode;
      return [...new Set([...a.keys(), ...b.keys()])]
        .filter(differs)
        .map((path) => Buffer.from(path, "latin1").toString());
    },
  };
}
