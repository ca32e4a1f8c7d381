// A mount can guard only what exists, and never a link. This watches the rest while commands run, and looks afterwards
// for the repositories that they made.
import { readlinkSync } from "node:fs";
import { dirname, join } from "node:path";
import { messageOf } from "../../plugin/index.ts";
import { disarm, restoreLink } from "./disarm.ts";
import { makeFolder } from "./files.ts";
import { type Repository, settingsIn } from "./git.ts";
import type { Policy } from "./policy.ts";
import { identity, isUnder, peek, textOfFile } from "./site.ts";
import { type Survey, survey } from "./survey.ts";

/** Looking for repositories after every command would cost a walk of the whole tree each time. */
const MAKES_REPOSITORY = /\b(git|gh|cargo|uv)\s[^\n;&|]{0,200}?\b(init|new|clone|worktree|submodule)\b/;
const SWEEP_MS = 250;
/** A file's times come from a coarser clock than Node's. */
const CLOCK_SLACK_MS = 20;

const targetOf = (path: string) => (peek(path)?.isSymbolicLink() ? readlinkSync(path) : undefined);

/** An empty folder harms nothing, and can be guarded. */
function makeHookFolders(found: Survey): Survey {
  for (const { path, kind } of found.guards)
    try {
      if (kind === "hooks" && found.policy.ruleFor(path) === "write") makeFolder(path);
    } catch {} // It stays missing, and is watched as such.
  return found;
}

/** Runs `mend` unless the path is the user's business. A failure is told, and does not stop the other mends. */
function mending(policy: Policy, path: string, mend: () => string[]): string[] {
  if (policy.ruleFor(path) !== "write" || [...policy.site.approved].some((open) => isUnder(path, open))) return [];
  try {
    return mend();
  } catch (error) {
    return [`${path} could NOT be made harmless, so look at it (${messageOf(error)})`];
  }
}

/** Notes how things stand, and returns the function that undoes any change. */
function sweeper({ policy, guards }: Survey): () => string[] {
  const absent = guards.filter(({ path, kind }) => kind !== "trust" && !peek(path));
  // No command can write in a guarded folder, so a link that changes there is the user's doing.
  const isExposed = (link: string) => !guards.some(({ path }) => isUnder(dirname(link), path));
  const exposed = new Set(guards.flatMap(({ links }) => links.filter(isExposed)));
  const links = [...exposed].map((path) => [path, targetOf(path)] as const);
  return () => [
    ...absent.flatMap((guard) => (peek(guard.path) ? mending(policy, guard.path, () => disarm(guard, policy)) : [])),
    ...links.flatMap(([path, target]) =>
      !target || targetOf(path) === target ? [] : mending(policy, path, () => restoreLink(path, target)),
    ),
  ];
}

function disarmNew({ git, common, top }: Repository, { policy, guards }: Survey): string[] {
  const mend = (path: string, kind?: "hooks" | "settings", like?: string[]) =>
    guards.some((old) => isUnder(path, old.path))
      ? []
      : mending(policy, path, () => disarm({ path, kind }, policy, like));
  const isLinked = git !== common && textOfFile(join(git, "commondir")).trim() === "../..";
  // Without `commondir`, what looks like a linked worktree's folder is a repository of its own.
  const own = isLinked ? common : git;
  const shared = isLinked ? settingsIn([join(common, "config")], policy.site.host.paths.home).hooks : [];
  const named = top ? [...policy.guards.user.hooks, ...shared].filter((folder) => !folder.startsWith("/")) : [];
  // A worktree checks out the hooks that the main one has. Husky's stubs are not checked out, and run other files.
  const inMain = (folder: string) => (isLinked && !folder.endsWith("/_") ? [join(common, "..", folder)] : []);
  return [
    ...(isLinked ? [] : mend(join(git, "commondir"))),
    ...[join(own, "config"), join(git, "config.worktree")].flatMap((file) => mend(file, "settings")),
    ...mend(join(own, "hooks"), "hooks"),
    ...named.flatMap((folder) => mend(join(top ?? "", folder), "hooks", inMain(folder))),
  ];
}

async function madeSince({ policy, known, began }: Survey): Promise<Repository[]> {
  // One that the user moved in is older than the survey.
  const isRecent = (path: string) => (peek(path)?.ctimeMs ?? 0) > began - CLOCK_SLACK_MS;
  const isNew = (git: string) => !known.has(git) && !known.has(identity(git) ?? git);
  const { repositories } = await survey(policy);
  return repositories.filter(({ git, top }) => isNew(git) && (isRecent(git) || (top && isRecent(join(top, ".git")))));
}

export class Watch {
  private readonly surveys = new Map<Policy, Promise<Survey>>();
  /** Those that this turn's commands have run under. */
  private readonly used = new Set<Survey>();
  /** This turn's new repositories. Until it ends they get no mounts, so that they can be set up, moved and removed. */
  private made = new Map<string, Repository>();
  private readonly sweeps = new Set<() => void>();
  private reviewing: Promise<unknown> = Promise.resolve();

  constructor(private readonly notice: (text: string) => void) {}

  survey(policy: Policy): Promise<Survey> {
    const found = this.surveys.get(policy) ?? survey(policy, this.made).then(makeHookFolders);
    this.surveys.set(policy, found);
    return found;
  }

  /** Call before a command, and call the result after it. That gives what the model should be told. */
  async begin(policy: Policy, command: string): Promise<() => Promise<string[]>> {
    const before = await this.survey(policy);
    const { made } = this;
    const notes = new Set<string>();
    const changes = sweeper(before);
    const sweep = () => this.tell(changes(), notes);
    const timer = setInterval(sweep, SWEEP_MS).unref();
    policy.guards.noteUse();
    this.used.add(before);
    this.sweeps.add(sweep);
    return async () => {
      clearInterval(timer);
      if (!this.sweeps.delete(sweep)) return [];
      sweep();
      if (MAKES_REPOSITORY.test(command)) await this.review([before], notes, made);
      // What changes between turns, while a server runs on, is the user's.
      else if (made === this.made) this.disarmAll([...made.values()], before, notes);
      return [...notes];
    };
  }

  /** The next turn surveys afresh, since the user may add a repository meanwhile. */
  endTurn(): Promise<unknown> {
    const due = [...this.used];
    this.used.clear();
    this.surveys.clear();
    this.made = new Map();
    return this.review(due, new Set());
  }

  /** Call once every process has ended. */
  async close(): Promise<void> {
    for (const sweep of this.sweeps) sweep();
    this.sweeps.clear();
    await this.endTurn();
  }

  private review(due: Survey[], notes: Set<string>, made?: Map<string, Repository>): Promise<unknown> {
    this.reviewing = this.reviewing
      .then(async () => {
        for (const before of due) {
          const found = await madeSince(before);
          for (const repository of found) made?.set(repository.git, repository);
          this.disarmAll(found, before, notes);
        }
      })
      .catch((error) => this.notice(`New repositories could not be checked for hooks: ${messageOf(error)}`));
    return this.reviewing;
  }

  private disarmAll(repositories: Repository[], before: Survey, notes: Set<string>): void {
    const done = repositories.flatMap((repository) => disarmNew(repository, before));
    this.tell(done, notes);
  }

  private tell(done: string[], notes: Set<string>): void {
    const note = `What would run later outside the sandbox needs approval, by naming its path in write. So ${done.join("; ")}.`;
    if (!done.length || notes.has(note)) return;
    notes.add(note);
    this.notice(note);
  }
}
