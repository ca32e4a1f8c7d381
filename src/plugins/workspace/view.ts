import { lstatSync, readdirSync, unlinkSync } from "node:fs";
import { basename, dirname, join, resolve } from "node:path";
import { type ExecOptions, type SpawnOptions, SwornError, type Walls, type Workspace } from "../../plugin/index.ts";
import { viewCache } from "../../plugin/walls.ts";
import { explain, inFolder, readFile, typeOf, writeFile } from "./files.ts";
import type { Machine } from "./machine.ts";
import { Policy } from "./policy.ts";
import { type Context, realPath, Site } from "./site.ts";

interface Shared {
  site: Site;
  view(held: Walls, more: Walls, root: string): LocalWorkspace;
  machine(): Promise<Machine>;
}

/** This machine, under one root and one set of walls. */
export class LocalWorkspace implements Workspace {
  private made?: Policy;
  private loaded?: Promise<Policy>;

  private constructor(
    private readonly shared: Shared,
    readonly root: string,
    private readonly walls: Walls,
  ) {}

  static open(host: Context, machine: Shared["machine"]): LocalWorkspace {
    const view = viewCache((walls, root): LocalWorkspace => new LocalWorkspace(shared, root, walls));
    const shared: Shared = { site: new Site(host), view, machine };
    return view({}, {}, realPath(host.cwd));
  }

  get site(): Site {
    return this.shared.site;
  }

  within(more: Walls, root?: string): LocalWorkspace {
    return this.shared.view(this.walls, more, root === undefined ? this.root : realPath(resolve(this.root, root)));
  }

  async resolve(path: string): Promise<string> {
    if (path.includes("\0")) throw new SwornError("invalid", "A path cannot hold a NUL character.");
    const { onDisk } = await this.ready();
    const expanded = path.replace(/^~(?=\/|$)/, () => this.site.host.paths.home);
    return realPath(expanded.startsWith("/") ? expanded : `${this.root}/${expanded}`, onDisk);
  }

  mayWrite(path: string): boolean {
    return this.policy.mayWrite(path);
  }

  async stat(path: string) {
    try {
      const stats = await this.use(path, "read", (file) => lstatSync(file, { throwIfNoEntry: false }));
      return stats && { type: typeOf(stats), size: stats.size, modified: stats.mtimeMs };
    } catch (error) {
      if (explain(error, path).code === "not_found") return undefined;
      throw error;
    }
  }

  async list(path: string) {
    const real = await this.resolve(path);
    const entries = await this.use(real, "read", (folder) =>
      inFolder(folder, (held) => readdirSync(held, { withFileTypes: true })),
    );
    const { policy } = this;
    const shown = policy.hidden.length ? entries.filter(({ name }) => !policy.isHidden(join(real, name))) : entries;
    return shown.map((entry) => ({ name: entry.name, type: typeOf(entry) }));
  }

  async *read(path: string) {
    try {
      yield* await this.use(path, "read", readFile);
    } catch (error) {
      throw explain(error, path);
    }
  }

  write(path: string, bytes: Uint8Array) {
    return this.use(path, "write", (file) => writeFile(file, bytes));
  }

  /** A link is removed itself, and not what it points to. */
  async remove(path: string) {
    const real = join(await this.resolve(dirname(path)), basename(path));
    this.judged(path, real, "write", (file) =>
      inFolder(dirname(file), (held) => unlinkSync(join(held, basename(file)))),
    );
  }

  async exec(command: string, options: ExecOptions) {
    return (await this.shared.machine()).exec(await this.ready(), command, options);
  }

  async spawn(argv: string[], options: SpawnOptions = {}) {
    return (await this.shared.machine()).spawn(await this.ready(), argv, options);
  }

  async warm(): Promise<void> {
    await (await this.shared.machine()).warm(await this.ready());
  }

  private get policy(): Policy {
    this.made ??= new Policy(this.site, this.root, this.walls);
    return this.made;
  }

  private ready(): Promise<Policy> {
    this.loaded ??= (async () => {
      const { policy } = this;
      if (policy.globs.length) policy.matches = (await import("picomatch")).default(policy.globs, { dot: true });
      return policy;
    })();
    return this.loaded;
  }

  private async use<T>(path: string, need: "read" | "write", act: (onDisk: string) => T): Promise<T> {
    return this.judged(path, await this.resolve(path), need, act);
  }

  private judged<T>(path: string, real: string, need: "read" | "write", act: (onDisk: string) => T): T {
    const { policy } = this;
    if (policy.right(real) === "none") throw new SwornError("denied", `${real} is hidden by the sandbox.`);
    if (need === "write" && !policy.mayWrite(real)) {
      const why = policy.readOnly
        ? "the workspace is read-only now"
        : "it is outside the workspace, or decides what git, a shell or Sworn runs";
      throw new SwornError("denied", `The sandbox does not let ${real} be written: ${why}.`);
    }
    if (need === "write") policy.guards.noteUse();
    try {
      return act(policy.onDisk(real));
    } catch (error) {
      throw explain(error, path);
    }
  }
}
