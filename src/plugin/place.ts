// Makes a Workspace of any place that holds files. File methods get their walls here. Commands get none, so a wall
// that would have to hold one is refused.
import { createReadStream } from "node:fs";
import { posix } from "node:path";
import {
  type ExecOptions,
  type Exit,
  type Process,
  type SpawnOptions,
  SwornError,
  type Traits,
  type Walls,
  type Workspace,
} from "../core/index.ts";
import { ownFiles } from "./documents.ts";
import type { Host } from "./parts.ts";
import { isGlob, isUnder, viewCache } from "./walls.ts";

export interface Commands {
  exec(command: string, options: ExecOptions, walls: Walls, root: string): Promise<Exit>;
  spawn(argv: string[], options: SpawnOptions, walls: Walls, root: string): Promise<Process>;
}

/** Its file methods are given real, absolute paths. */
export interface Place extends Pick<Workspace, "root" | "stat" | "list" | "read" | "write" | "remove"> {
  /** For messages. */
  name: string;
  online?: boolean;
  /** Takes an absolute path, or one that starts with `~`. */
  realPath(path: string): Promise<string>;
  commands?: Commands;
}

type Context = Pick<Host, "settings" | "session">;

const ownOutput: Pick<Place, "stat" | "list" | "read"> = { ...ownFiles, read: (path) => createReadStream(path) };

/** Returns the test of whether `hide` covers a real path. */
export async function hiderFor({ root, resolve }: Pick<Workspace, "root" | "resolve">, hide: string[] = []) {
  const folders = await Promise.all(hide.map(resolve));
  const globs = hide.filter(isGlob).map((glob) => (glob.startsWith("/") ? posix.relative(root, glob) : glob));
  const matches = globs.length ? (await import("picomatch")).default(globs, { dot: true }) : undefined;
  return (path: string): boolean => {
    for (let at = path; matches && at !== root && isUnder(at, root); at = posix.dirname(at))
      if (matches(posix.relative(root, at))) return true;
    return folders.some((folder) => isUnder(path, folder));
  };
}

export const hiddenError = (path: string) => new SwornError("denied", `${path} is hidden by the sandbox.`);

class PlaceView implements Workspace {
  readonly traits: Traits;
  private hider?: ReturnType<typeof hiderFor>;

  constructor(
    private readonly place: Place,
    private readonly host: Context,
    private readonly walls: Walls,
    readonly root: string,
    readonly within: Workspace["within"],
  ) {
    this.traits = { offDisk: true, commands: place.commands ? "unwalled" : "none", online: place.online };
  }

  resolve = async (path: string): Promise<string> => {
    if (path.includes("\0")) throw new SwornError("invalid", "A path cannot hold a NUL character.");
    if (this.isOutput(posix.normalize(path))) return posix.normalize(path);
    return this.place.realPath(/^(\/|~$|~\/)/.test(path) ? path : `${this.root}/${path}`);
  };

  mayWrite(path: string): boolean {
    const { sandbox, addDirs = [] } = this.host.settings;
    if (this.walls.readOnly || this.isOutput(path)) return false;
    const open =
      sandbox === "danger-full-access" ? ["/"] : [this.root, "/tmp", ...addDirs, ...(this.walls.write ?? [])];
    return open.some((folder) => isUnder(path, posix.resolve(this.root, folder)));
  }

  async stat(path: string) {
    const real = await this.readable(path);
    return this.filesAt(real).stat(real);
  }

  async list(path: string) {
    const real = await this.readable(path);
    const hides = await this.hides();
    return (await this.filesAt(real).list(real)).filter(({ name }) => !hides(posix.join(real, name)));
  }

  async *read(path: string) {
    const real = await this.readable(path);
    yield* this.filesAt(real).read(real);
  }

  async write(path: string, bytes: Uint8Array) {
    await this.place.write(await this.writable(await this.resolve(path)), bytes);
  }

  /** A link is removed itself, and not what it points to. */
  async remove(path: string) {
    const real = posix.join(await this.resolve(posix.dirname(path)), posix.basename(path));
    await this.place.remove(await this.writable(real));
  }

  async exec(command: string, options: ExecOptions) {
    return this.commands().exec(command, options, this.walls, this.root);
  }

  async spawn(argv: string[], options: SpawnOptions = {}) {
    return this.commands().spawn(argv, options, this.walls, this.root);
  }

  private commands(): Commands {
    const { name, commands } = this.place;
    const { readOnly, hide = [] } = this.walls;
    if (!commands) throw new SwornError("unavailable", `No command can run in ${name}. Use the file tools.`);
    if (!readOnly && !hide.length) return commands;
    const wall = readOnly ? "kept from writing" : `kept from reading ${hide.join(", ")}`;
    throw new SwornError("denied", `A command on ${name} cannot be ${wall}, so it was not run. Use the file tools.`);
  }

  /** Long output is stored with the session, and the model is sent to it by its path on this machine. */
  private isOutput(path: string): boolean {
    const { outputDir } = this.host.session().blobs;
    return Boolean(outputDir) && isUnder(path, outputDir);
  }

  private filesAt(path: string) {
    return this.isOutput(path) ? ownOutput : this.place;
  }

  private hides() {
    this.hider ??= hiderFor(this, this.walls.hide).catch((error) => {
      this.hider = undefined;
      throw error;
    });
    return this.hider;
  }

  private async readable(path: string): Promise<string> {
    const real = await this.resolve(path);
    if ((await this.hides())(real)) throw hiddenError(real);
    return real;
  }

  private async writable(real: string): Promise<string> {
    if ((await this.hides())(real)) throw hiddenError(real);
    if (this.mayWrite(real)) return real;
    const why = this.walls.readOnly ? "the workspace is read-only now" : "it is outside the workspace";
    throw new SwornError("denied", `${real} cannot be written: ${why}.`);
  }
}

export function workspaceAt(place: Place, host: Context): Workspace {
  const view = viewCache(
    (walls, root): Workspace =>
      new PlaceView(place, host, walls, root, (more, other = ".") => view(walls, more, posix.resolve(root, other))),
  );
  return view({}, { readOnly: host.settings.sandbox === "read-only" }, posix.resolve(place.root));
}
