// The one policy. File methods ask it about a path, and each launcher turns its rules into walls of the OS.
import { dirname, join, relative, resolve } from "node:path";
import type { Walls } from "../../plugin/index.ts";
import { isGlob } from "../../plugin/walls.ts";
import { repositoriesOver } from "./git.ts";
import { Guards } from "./guards.ts";
import { entriesOf, isUnder, peek, realBelow, realPath, type Site, textOfFile } from "./site.ts";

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

export const NPM_SECRET = /^.*(_auth|_password).*$/gm;

/**
 * The git folders that a commit in `root` writes. A `.git` file is believed only if the folder that it names points
 * back, since a project could otherwise name any folder and so make it writable.
 */
function gitFolders(root: string): string[] {
  const [nearest] = repositoriesOver(root);
  if (!nearest?.top) return [];
  const { git, common, top } = nearest;
  const dotGit = join(top, ".git");
  if (peek(dotGit)?.isDirectory()) return [git];
  const pointsAt = (text: string | undefined, path: string) => text && realPath(resolve(git, text.trim())) === path;
  if (git !== common && !isUnder(git, top) && pointsAt(textOfFile(join(git, "gitdir")), dotGit)) return [common];
  return pointsAt(/^\s*worktree = (.+)/m.exec(textOfFile(join(git, "config")))?.[1], top) ? [git] : [];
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
  /** What `addDirs` and `walls.write` name. */
  readonly opened: string[] = [];
  readonly guards: Guards = new Guards(this);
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
    this.opened = [
      ...(settings.addDirs ?? []).map((path) => real(path, cwd)),
      ...(walls.write ?? []).map((path) => real(path)),
    ].filter((path) => !closed.some((folder) => isUnder(path, folder)));
    add(open, [root, ...this.gitFolders]);
    // A rule of its own would make a file a mount point, which cannot be replaced as git and editors do.
    add(
      open,
      this.opened.filter((path) => this.ruleFor(path) !== "write"),
    );
    add("none", closed);
    add("write", [site.cache]);
    add("read", [real(site.host.session().blobs.outputDir), `${config}/skills`]);
    for (const path of [home, root, config, paths.data, site.cache, ...this.gitFolders, ...this.opened])
      site.borrow(path);
  }

  ruleFor(path: string): Right {
    let best: Rule | undefined;
    for (const rule of this.rules)
      if (rule.path.length >= (best?.path.length ?? 0) && isUnder(path, rule.path)) best = rule;
    return best?.right ?? "read";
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

  mayWrite(path: string): boolean {
    return this.right(path) === "write" && (this.isPrivate(path) || !this.guards.hold(path));
  }

  /** Guards aside. */
  right(path: string): Right {
    if (this.isHidden(path)) return "none";
    if (!this.confined) return "write";
    // These would be the harness's own, with its keys.
    if (isUnder(path, "/proc")) return "none";
    if (this.isPrivate(path) || this.site.isTemp(path)) return "write";
    const right = this.ruleFor(path);
    return right === "read" && this.site.ownTmp && isUnder(path, "/run") && !isUnder(path, this.root) ? "none" : right;
  }
}
