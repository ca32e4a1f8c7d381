// The one policy. File methods ask it about a path, and each launcher turns its rules into walls of the OS.
import { existsSync, readFileSync } from "node:fs";
import { dirname, join, relative, resolve } from "node:path";
import type { Walls } from "../../plugin/index.ts";
import { isGlob } from "../../plugin/walls.ts";
import { entriesOf, isUnder, peek, realBelow, realPath, type Site } from "./site.ts";

export type Right = "none" | "read" | "write";

/** The deepest rule over a path decides. Where there is none, it may be read. */
export interface Rule {
  path: string;
  right: Right;
}

const CREDENTIALS = `.ssh .gnupg .aws .azure .kube .docker .netrc .git-credentials .pgpass .pypirc .vault-token
  .password-store .config/gcloud .config/gh .config/glab-cli .config/hub .config/op .config/rclone .config/git/credentials
  .config/containers/auth.json .cargo/credentials .cargo/credentials.toml .gem/credentials .terraform.d/credentials.tfrc.json
  .cache/huggingface/token .local/share/keyrings .bash_history .zsh_history .mozilla .config/google-chrome .config/chromium
  .codex/auth.json .claude/.credentials.json .claude.json .gemini/oauth_creds.json .pi/agent/auth.json
  .local/share/opencode/auth.json Library/Keychains Library/Cookies`.split(/\s+/);

/** Files of the home folder that run later, outside the walls. They matter when it is the workspace. */
const STARTUP = `.bashrc .bash_profile .bash_login .bash_logout .profile .zshrc .zshenv .zprofile .zlogin .gitconfig
  .config/git .config/fish .config/autostart .config/systemd Library/LaunchAgents`.split(/\s+/);

/** In a git folder, what makes git run a program or look for its settings elsewhere. */
export const GIT_GUARDED = ["hooks", "config", "config.worktree", "commondir"];
const GIT_PATH =
  /(^|\/)\.git($|\/((modules\/.+|worktrees\/[^/]+)\/)?(hooks(\/|$)|(config|config\.worktree|commondir)$))/i;

export const NPM_SECRET = /^.*(_auth|_password).*$/gm;

/** Empty unless it is a small, plain, readable file. */
export function textOfFile(path: string): string {
  const found = peek(path);
  try {
    return found?.isFile() && found.size < 1e6 ? readFileSync(path, "utf8") : "";
  } catch {
    return "";
  }
}

/**
 * The git folders that a commit in `root` writes. A `.git` file is believed only if the folder that it names points
 * back, since a project could otherwise name any folder and so make it writable.
 */
function gitFolders(root: string): string[] {
  let top = root;
  while (!existsSync(join(top, ".git")) && top !== "/") top = dirname(top);
  const dotGit = join(top, ".git");
  if (peek(dotGit)?.isDirectory()) return [dotGit];
  const named = /^gitdir: (.+)/.exec(textOfFile(dotGit))?.[1];
  if (!named) return [];
  const own = realPath(resolve(top, named));
  const pointsAt = (text: string | undefined, path: string) => text && realPath(resolve(own, text.trim())) === path;
  if (/\/worktrees\/[^/]+$/.test(own) && !isUnder(own, top) && pointsAt(textOfFile(join(own, "gitdir")), dotGit))
    return [dirname(dirname(own))];
  return pointsAt(/^\s*worktree = (.+)/m.exec(textOfFile(join(own, "config")))?.[1], top) ? [own] : [];
}

/** Without a guard on these, the agent could drop the rules or labels of the next session. */
function projectSettings(folder: string): string[] {
  const file = join(folder, ".sworn/config.jsonc");
  const own = existsSync(join(folder, ".sworn")) ? [file, realPath(file)] : [file];
  return folder === "/" ? own : [...own, ...projectSettings(dirname(folder))];
}

export class Policy {
  readonly rules: Rule[] = [];
  readonly env: Walls["env"];
  readonly network: boolean;
  readonly readOnly: boolean;
  readonly confined: boolean;
  readonly gitFolders: string[];
  /** From `walls.hide`, absolute. Nothing opens these. */
  readonly hidden: string[];
  readonly globs: string[];
  /** Guarded paths that were opened by their own name. Opening a folder above one leaves it guarded. */
  private readonly unguarded: string[] = [];
  /** Set by whoever has loaded a glob library. Until then, globs hide everything. */
  matches: (path: string) => boolean = () => this.globs.length > 0;

  constructor(
    readonly site: Site,
    readonly root: string,
    walls: Walls,
  ) {
    const { paths, settings, cwd } = site.host;
    const real = (path: string, from = root) => realPath(resolve(from, path.replace(/^~(?=\/|$)/, paths.home)));
    const add = (right: Right, list: string[]) => this.rules.push(...list.map((path) => ({ path, right })));
    const hide = walls.hide ?? [];
    this.env = walls.env;
    this.readOnly = Boolean(walls.readOnly) || settings.sandbox === "read-only";
    this.network = Boolean(walls.network || settings.allowNetwork) || !site.confined;
    this.confined = site.confined || this.readOnly || hide.length > 0;
    this.hidden = hide.map((path) => real(path));
    this.globs = hide.filter(isGlob).map((glob) => (glob.startsWith("/") ? relative(root, glob) : glob));
    this.gitFolders = site.confined ? gitFolders(root) : [];
    const open = this.readOnly ? "read" : "write";
    if (!site.confined) {
      add(open, ["/"]);
      if (this.readOnly) add("write", [site.temp]);
      return;
    }

    // This runs before the first request, and most of these names are absent.
    const home = realPath(paths.home);
    const present = new Set(entriesOf(home).map(({ name }) => name));
    const inHome = (names: string[]) =>
      names.map((name) =>
        present.has(name.split("/", 1)[0] ?? "") ? realBelow(home, name) : `${home === "/" ? "" : home}/${name}`,
      );
    const config = realPath(paths.config);
    const closed = [realPath(paths.data), config, realPath(paths.cache), ...inHome(CREDENTIALS)];
    closed.push(...inHome([".npmrc"]).filter((path) => textOfFile(path).match(NPM_SECRET)));
    if (process.getuid?.() === 0) closed.push("/etc/shadow", "/etc/gshadow");
    const opened = [
      ...(settings.addDirs ?? []).map((path) => real(path, cwd)),
      ...(walls.write ?? []).map((path) => real(path)),
    ].filter((path) => !closed.some((folder) => isUnder(path, folder)));
    const startup = [...inHome(STARTUP), ...projectSettings(realPath(cwd))];
    this.unguarded = opened.filter((path) => GIT_PATH.test(path) || startup.some((file) => isUnder(path, file)));
    add(open, [root, ...this.gitFolders]);
    // A rule of its own would make a file a mount point, which cannot be replaced as git and editors do.
    add(
      open,
      opened.filter((path) => this.ruleFor(path) !== "write"),
    );
    add("none", closed);
    add("write", [site.cache]);
    add("read", [real(site.host.session().blobs.outputDir), `${config}/skills`]);
    const guarded = [...startup, ...this.gitFolders.flatMap((git) => GIT_GUARDED.map((name) => join(git, name)))];
    add(
      "read",
      guarded.filter((path) => this.ruleFor(path) === "write" && !this.isUnguarded(path)),
    );
    for (const path of [home, root, config, paths.data, site.cache, ...this.gitFolders, ...opened]) site.borrow(path);
  }

  ruleFor(path: string): Right {
    let best: Rule | undefined;
    for (const rule of this.rules)
      if (rule.path.length >= (best?.path.length ?? 0) && isUnder(path, rule.path)) best = rule;
    return best?.right ?? "read";
  }

  isUnguarded(path: string): boolean {
    return !this.readOnly && this.unguarded.some((opened) => isUnder(path, opened));
  }

  isHidden(path: string): boolean {
    if (this.hidden.some((folder) => isUnder(path, folder))) return true;
    for (let at = path; this.globs.length && at !== this.root && isUnder(at, this.root); at = dirname(at))
      if (this.matches(relative(this.root, at))) return true;
    return false;
  }

  /** Whether the path is in the session's own /tmp. A workspace that is /tmp itself takes its place. */
  isPrivate(path: string): boolean {
    return isUnder(path, "/tmp") && !this.opensTmp && this.site.isPrivate(path) && this.ruleFor(path) !== "write";
  }

  get opensTmp(): boolean {
    return this.root === "/tmp" || this.ruleFor("/tmp") === "write";
  }

  /** Where the harness finds what commands know by this path. */
  onDisk = (path: string): string => (this.isPrivate(path) ? this.site.temp + path.slice("/tmp".length) : path);

  /** Whether commands can see this path of the machine's. */
  shows(path: string): boolean {
    if (this.ruleFor(path) === "write" || isUnder(path, this.root)) return true;
    return !isUnder(path, "/run") && (!isUnder(path, "/tmp") || this.site.borrowed.has(path.split("/")[2] ?? ""));
  }

  right(path: string): Right {
    if (this.isHidden(path)) return "none";
    if (!this.confined) return "write";
    // These would be the harness's own, with its keys.
    if (isUnder(path, "/proc")) return "none";
    if (this.isPrivate(path) || this.site.isTemp(path)) return "write";
    const right = this.ruleFor(path);
    if (right === "read" && this.site.ownTmp && isUnder(path, "/run") && !isUnder(path, this.root)) return "none";
    if (right === "none" || !this.site.confined) return right;
    return this.isUnguarded(path) ? "write" : GIT_PATH.test(path) ? "read" : right;
  }
}
