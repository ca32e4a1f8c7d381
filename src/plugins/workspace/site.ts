import {
  existsSync,
  lstatSync,
  mkdirSync,
  mkdtempSync,
  readdirSync,
  readFileSync,
  readlinkSync,
  realpathSync,
} from "node:fs";
import { basename, dirname, join } from "node:path";
import { discard } from "../../plugin/disk.ts";
import { type Host, projectKey, SwornError } from "../../plugin/index.ts";
import { isRunning } from "../../plugin/lock.ts";
import { isUnder } from "../../plugin/walls.ts";

export type Context = Pick<Host, "cwd" | "env" | "paths" | "settings" | "find" | "session">;

export { isUnder };

/** Undefined for what is missing or out of this user's reach. */
export function peek(path: string) {
  try {
    return lstatSync(path, { throwIfNoEntry: false });
  } catch {
    return undefined;
  }
}

/** A number alone would not do: the file system soon gives it out again. */
export function identity(path: string): string | undefined {
  const found = peek(path);
  return found && `${found.ino} ${found.birthtimeMs}`;
}

export function entriesOf(folder: string) {
  try {
    return readdirSync(folder, { withFileTypes: true });
  } catch {
    return []; // Gone, or closed to commands too.
  }
}

/** Empty unless it is a small, plain, readable file. */
export function textOfFile(path: string): string {
  const found = peek(path);
  try {
    return found?.isFile() && found.size < 1e6 ? readFileSync(path, "utf8") : "";
  } catch {
    return "";
  }
}

const MAX_LINKS = 40;

/** Follows links one name at a time, as the kernel does, so that a missing file or a dangling link has a real path too. */
export function realPath(absolute: string, onDisk = (path: string) => path): string {
  if (onDisk(absolute) === absolute && existsSync(absolute) && realpathSync.native(absolute) === absolute)
    return absolute;
  return realBelow("/", absolute, onDisk);
}

/** The same for a path from a folder that is known to be real, whose own names need no second look. It fills `links`. */
export function realBelow(folder: string, path: string, onDisk = (real: string) => real, links: string[] = []): string {
  const names = path.split("/").reverse();
  let real = folder;
  for (let name = names.pop(); name !== undefined; name = names.pop()) {
    if (name === "" || name === ".") continue;
    const next = name === ".." ? dirname(real) : `${real === "/" ? "" : real}/${name}`;
    if (!peek(onDisk(next))?.isSymbolicLink()) real = next;
    else if (links.push(next) > MAX_LINKS)
      throw new SwornError("invalid", `${join(folder, path)} is a loop of symbolic links.`);
    else {
      const target = readlinkSync(onDisk(next));
      if (target.startsWith("/")) real = "/";
      names.push(...target.split("/").reverse());
    }
  }
  return real;
}

/** Where a path leads, and the links on the way. A loop leads to its first link. */
export function trace(named: string, from = "/"): { path: string; links: string[] } {
  const links: string[] = [];
  try {
    return { path: realBelow(from, named, undefined, links), links };
  } catch {
    return { path: links[0] ?? named, links: [...new Set(links)] };
  }
}

const tempName = (path: string) => /^\/tmp\/([^/]+)/.exec(path)?.[1];

/** What all views of one session share: its temp folder and its build cache. */
export class Site {
  /** The entries of the machine's /tmp that show, read-only, in the session's own. */
  readonly borrowed = new Set<string>();
  /** Guarded paths that a call was allowed to write. What is found there is the user's wish. */
  readonly approved = new Set<string>();
  readonly confined: boolean;
  /** Whether /tmp is the session's own. That takes a mount namespace. */
  ownTmp: boolean;
  private made?: string;
  private cacheAt?: string;

  constructor(readonly host: Context) {
    this.confined = host.settings.sandbox !== "danger-full-access";
    this.ownTmp = this.confined && process.platform === "linux";
  }

  get cache(): string {
    this.cacheAt ??= join(realPath(this.host.paths.cache), "build", projectKey(this.host.cwd));
    return this.cacheAt;
  }

  get temp(): string {
    if (this.made) return this.made;
    const parent = join(realPath(this.host.paths.cache), "tmp");
    mkdirSync(parent, { recursive: true, mode: 0o700 });
    for (const name of readdirSync(parent)) if (isAbandoned(join(parent, name))) discard(join(parent, name));
    this.made = mkdtempSync(join(parent, `${process.pid}-`));
    mkdirSync(join(this.made, "tmp"));
    this.made = join(this.made, "tmp");
    return this.made;
  }

  /** Shows the entry of the machine's /tmp that holds this path, unless the session has its own of that name. */
  borrow(path: string): void {
    const name = tempName(path);
    if (!this.ownTmp || !name || name === "." || name === ".." || this.borrowed.has(name)) return;
    const found = peek(`/tmp/${name}`);
    if ((found?.isFile() || found?.isDirectory()) && !(this.made && peek(join(this.made, name))))
      this.borrowed.add(name);
  }

  isPrivate(path: string): boolean {
    if (!this.ownTmp || !isUnder(path, "/tmp")) return false;
    this.borrow(path);
    return !this.borrowed.has(tempName(path) ?? "");
  }

  isTemp(path: string): boolean {
    return this.made !== undefined && isUnder(path, this.made);
  }

  close(): void {
    if (this.made) discard(dirname(this.made));
  }
}

const DAY_MS = 86_400_000;

/** It is named after its process. That may be in another container with the same home, hence the day's grace. */
const isAbandoned = (folder: string): boolean =>
  !isRunning(Number.parseInt(basename(folder), 10)) && Date.now() - (peek(folder)?.mtimeMs ?? 0) > DAY_MS;
