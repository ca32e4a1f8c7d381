// A child's own git worktree. Its work ends up on a branch, and a folder is removed only when that branch has all of it.
import { existsSync, mkdirSync } from "node:fs";
import { join } from "node:path";
import { listed } from "../../plugin/changes.ts";
import { fileTreeOf } from "../../plugin/file-tree.ts";
import { git, tryGit } from "../../plugin/git.ts";
import { type Lane, messageOf, SwornError } from "../../plugin/index.ts";
import { serial } from "../../plugin/serial.ts";
import { isUnder, rulePatterns } from "../../plugin/walls.ts";
import type { Worktree } from "./events.ts";

const AUTHOR = { "user.name": "Sworn", "user.email": "sworn@localhost" };
const FILTERED = [":(exclude,attr:!filter)", ":(exclude,attr:-filter)"];

/** Git fails when it reads the list of worktrees while another is half made. */
const inTurn = serial();

const refuse = (cause: string) => new SwornError("unavailable", `${cause} Start a subagent without a worktree.`);

/** Labels and rules go by path. They would miss either a worktree's copies or, seen from there, the originals. */
export async function requireUnguarded({ origin }: Worktree, { session, workspace }: Lane): Promise<void> {
  const { labels, permissions: { deny = [], ask = [] } = {} } = session.settings;
  if (labels || session.find("hidden")?.paths().length)
    throw refuse("A worktree would hold unlabelled copies of labelled files.");
  for (const pattern of rulePatterns([...deny, ...ask], "read")) {
    const folder = /^[/~]/.test(pattern) ? await workspace.resolve(pattern.replace(/[^/]*[*?[{].*/, "")) : origin;
    if (isUnder(folder, origin) || isUnder(origin, folder))
      throw refuse(`The rule read(${pattern}) would not hold in a worktree.`);
  }
}

/** Chooses the place and changes nothing, so that it is in the record before it exists. */
export async function plan(child: string, lane: Lane, data: string): Promise<{ worktree?: Worktree; root?: string }> {
  if (!(await fileTreeOf(lane.workspace)).local) throw refuse("A worktree needs a workspace on this machine.");
  const cwd = lane.workspace.root;
  const { code, stdout } = await tryGit(["rev-parse", "--show-toplevel", "--show-prefix", "HEAD"], { cwd });
  if (code) throw refuse(`${cwd} is not in a git repository with a commit.`);
  const [origin = "", prefix = "", base = ""] = String(stdout).split("\n");
  const name = `${lane.session.id}-${child.replace("/", "-")}`;
  const path = join(data, "worktrees", name);
  const worktree = { origin, path, branch: `sworn/${name}`, base };
  await requireUnguarded(worktree, lane);
  return { worktree, root: join(path, prefix) };
}

export const enter = ({ origin: cwd, path, branch, base }: Worktree): Promise<void> =>
  inTurn(async () => {
    // The index is written last. A checkout that a crash cut short must not be saved as the deletion of the rest.
    if (!existsSync(join(path, ".git"))) {
      mkdirSync(path, { recursive: true, mode: 0o700 });
      const exists = !(await tryGit(["show-ref", "--verify", `refs/heads/${branch}`], { cwd })).code;
      const where = exists ? ["-f", "-f", path, branch] : ["-b", branch, path, base];
      // The sandbox hides this folder from the parent, whose `git worktree prune` would take it for gone.
      await git(["worktree", "add", "--lock", "--no-checkout", ...where], { cwd });
    }
    if (!(await isCheckedOut(path))) await git(["reset", "--hard", "--quiet"], { cwd: path });
  });

const isCheckedOut = async (cwd: string) =>
  existsSync(await git(["rev-parse", "--path-format=absolute", "--git-path", "index"], { cwd }));

/** Commits what the child left, and says where its work is. */
export const leave = (tree: Worktree, title: string): Promise<string> =>
  inTurn(() => putAway(tree, title)).catch(
    (error) => `[Any work of its is in ${tree.path}, and was not put away: ${messageOf(error)}]`,
  );

async function putAway({ origin, path, branch, base }: Worktree, title: string): Promise<string> {
  if (!existsSync(join(path, ".git")) || !(await isCheckedOut(path))) return "";
  const inTree = (...args: string[]) => git(args, { cwd: path, config: AUTHOR });
  // Sworn runs no filter, so it would commit in the clear what git-crypt encrypts, and whole what LFS keeps apart.
  const filtered = await inTree("ls-files", "--modified", "--others", "--exclude-standard", "--", ...FILTERED);
  if (filtered)
    throw new Error(`git filters apply to ${listed(filtered.split("\n"))}. Commit the work there yourself.`);
  await inTree("add", "--all");
  if (await inTree("status", "--porcelain", "--ignore-submodules=dirty"))
    await inTree("commit", "--quiet", "-m", title);
  const [head, ref] = (await inTree("rev-parse", "HEAD", "--symbolic-full-name", "HEAD")).split("\n");
  if (ref !== `refs/heads/${branch}`) return `[It left its branch ${branch}. Its work is commit ${head}, in ${path}.]`;

  const stat = head === base ? "" : await inTree("diff", "--stat=100", "--stat-count=30", base, "HEAD");
  const found =
    head === base ? "It changed no tracked file." : `Its work is not merged. To take it: git merge ${branch}\n${stat}`;
  if (await inTree("status", "--porcelain", "--ignored")) return `[${found}\nFiles that git ignores remain in ${path}]`;
  await git(["worktree", "unlock", path], { cwd: origin });
  const { code, stderr } = await tryGit(["worktree", "remove", path], { cwd: origin });
  if (code) {
    await git(["worktree", "lock", path], { cwd: origin });
    return `[${found}\nThe folder remains, in ${path}: ${stderr.trim()}]`;
  }
  if (head === base) await git(["update-ref", "-d", `refs/heads/${branch}`, base], { cwd: origin });
  return `[${found}]`;
}
