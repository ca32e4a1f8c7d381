// Paths that would otherwise be writable, and decide what runs later outside the walls.
import { dirname, join, resolve } from "node:path";
import { HOOKS, type Repository, repositoryAt, type Settings, settingsIn } from "./git.ts";
import { installAt, ownPackage } from "./install.ts";
import type { Policy } from "./policy.ts";
import { entriesOf, isUnder, peek, trace } from "./site.ts";

export interface Guard {
  /** Real. It need not exist. */
  path: string;
  /** Those on the way from the name that it goes by. */
  links: string[];
  /** A folder of `hooks`, a repository's `settings`, a file that does nothing until the user gives it `trust`. */
  kind?: "hooks" | "settings" | "trust";
}

const STARTUP = `.bashrc .bash_profile .bash_login .bash_logout .bash_aliases .profile .zshrc .zshenv .zprofile .zlogin
  .zlogout .xprofile .xsessionrc .huskyrc .config/husky .config/git .config/fish .config/autostart .config/systemd
  .config/environment.d Library/LaunchAgents`;

/** Holds for a repository that does not exist yet, and for one where none is looked for. */
const GIT_PATH =
  /(^|\/)\.git($|\/((modules\/.+|worktrees\/[^/]+)\/)?(hooks(\/|$)|(config|config\.worktree|commondir)$))/i;

/** A scan asks about every file, and the user may change git's settings at any time. */
const FRESH_MS = 1000;

const guard = (named: string, kind?: Guard["kind"]): Guard => ({ ...trace(named), kind });
const covers = ({ path, links }: Guard, real: string) => isUnder(real, path) || links.includes(real);

/** Without a guard on these, the agent could drop the rules or labels of the next session. */
const projectSettings = (folder: string): Guard[] => [
  guard(join(folder, ".sworn/config.jsonc"), "trust"),
  ...(folder === "/" ? [] : projectSettings(dirname(folder))),
];

function hooksIn(folder: string, top?: string): Guard[] {
  // A whole work tree cannot be read-only.
  if (top && isUnder(top, folder)) return HOOKS.map((name) => guard(join(folder, name)));
  // Husky's `_` holds stubs, which run the scripts beside it.
  const whole = folder.endsWith("/_") && dirname(folder) !== top ? dirname(folder) : folder;
  const linked = entriesOf(whole).filter((entry) => entry.isSymbolicLink());
  return [guard(whole, "hooks"), ...linked.map(({ name }) => guard(join(whole, name)))];
}

export class Guards {
  /** What belongs to no repository. */
  private known?: { user: Settings; guards: Guard[]; install: Guard[] };
  private opened?: string[];
  private readonly byFolder = new Map<string, Guard[]>();

  constructor(private readonly policy: Policy) {}

  /** The user's own git settings. */
  get user(): Settings {
    return this.standing.user;
  }

  /** To work on Sworn is to build it, so its own source is not guarded. */
  get isOwnSource(): boolean {
    const { site, root, readOnly } = this.policy;
    const own = ownPackage();
    return site.confined && !readOnly && own !== undefined && isUnder(root, own);
  }

  /** Guarded paths that were opened by their own name. Opening a folder above one leaves it guarded. */
  get lifted(): string[] {
    const { opened, readOnly, site } = this.policy;
    if (readOnly || !site.confined || !opened.length) return [];
    if (this.opened) return this.opened;
    // A package manager replaces Sworn and its dependencies together, so they open together.
    const { install } = this.standing;
    const inInstall = (path: string) => install.some((each) => covers(each, path)) || this.holdsInstall(path);
    const whole = opened.some(inInstall) ? install.flatMap(({ path, links }) => [path, ...links]) : [];
    this.opened = [...opened.filter((path) => this.names(path)), ...whole];
    return this.opened;
  }

  /** Says that a call now acts under this policy, so that what it opened is not taken for another's doing. */
  noteUse(): void {
    for (const path of this.lifted) this.policy.site.approved.add(path);
  }

  hold(path: string): boolean {
    return this.policy.site.confined && path !== this.policy.root && !this.isLifted(path) && this.names(path);
  }

  /** Looks afresh. */
  all(repositories: Repository[]): Guard[] {
    this.forget();
    const { guards, install } = this.standing;
    const all = [...guards, ...install, ...repositories.flatMap((repository) => this.of(repository))];
    return [...new Map(all.map((each) => [[each.path, ...each.links].join(), each])).values()].filter(
      ({ path }) => !this.isLifted(path),
    );
  }

  /** What makes git run a program in this repository, or look for its settings elsewhere. */
  of({ git, common, top }: Repository): Guard[] {
    const own = [join(common, "config"), join(git, "config.worktree")];
    const { files, hooks } = settingsIn(own, this.policy.site.host.paths.home);
    const named = top ? [...hooks, ...this.user.hooks].map((folder) => resolve(top, folder)) : [];
    return this.needed([
      ...(top && !peek(join(top, ".git"))?.isDirectory() ? [{ path: join(top, ".git"), links: [] }] : []),
      ...files.map((file) => guard(file, own.includes(file) ? "settings" : undefined)),
      guard(join(git, "commondir")),
      ...(peek(common)?.isDirectory() ? hooksIn(join(common, "hooks")) : []),
      ...named.flatMap((folder) => hooksIn(folder, top)),
    ]);
  }

  private forget(): void {
    this.known = undefined;
    this.byFolder.clear();
  }

  private get standing() {
    if (this.known) return this.known;
    const { paths, env, cwd } = this.policy.site.host;
    const { path: home } = trace(paths.home);
    const files = [env.GIT_CONFIG_GLOBAL, join(home, ".gitconfig"), join(paths.config, "../git/config")];
    const user = settingsIn(["/etc/gitconfig", ...files.flatMap((file) => file || [])], home);
    const guards = [
      ...STARTUP.split(/\s+/).map((name) => trace(name, home)),
      ...[...user.files, process.execPath].map((path) => guard(path)),
      ...user.hooks.filter((folder) => folder.startsWith("/")).flatMap((folder) => hooksIn(folder, this.policy.root)),
      ...user.templates.map((folder) => guard(resolve(home, folder))),
      ...projectSettings(trace(cwd).path),
    ];
    const own = ownPackage();
    const install = own && !this.isOwnSource && this.policy.ruleFor(own) === "write" ? installAt(own) : [];
    this.known = { user, guards: this.needed(guards), install: this.needed(install.map((path) => guard(path))) };
    return this.known;
  }

  /** Leaves out what no rule lets be written, and a folder that the user chose to work in. */
  private needed(guards: Guard[]): Guard[] {
    const writable = (path: string) => this.policy.ruleFor(path) === "write";
    return guards
      .map((each) => ({ ...each, links: each.links.filter(writable) }))
      .filter(({ path, links }) => (writable(path) || links.length) && !isUnder(this.policy.root, path));
  }

  private isLifted(path: string): boolean {
    return this.lifted.some((opened) => isUnder(path, opened));
  }

  private names(path: string): boolean {
    return (
      GIT_PATH.test(path) || this.holdsInstall(path) || this.over(dirname(path)).some((each) => covers(each, path))
    );
  }

  /** Other packages may come and go in such a folder. A call names it to ask for all that is in it. */
  private holdsInstall(path: string): boolean {
    return path.endsWith("/node_modules") && this.standing.install.some((each) => isUnder(each.path, path));
  }

  private over(folder: string): Guard[] {
    const known = this.byFolder.get(folder);
    if (known) return known;
    const above = folder === "/" ? [...this.standing.guards, ...this.standing.install] : this.over(dirname(folder));
    const repository = repositoryAt(folder);
    const guards = repository ? [...above, ...this.of(repository)] : above;
    if (!this.byFolder.size) setTimeout(() => this.forget(), FRESH_MS).unref();
    this.byFolder.set(folder, guards);
    return guards;
  }
}
