// Gives a labelled call's labels to whatever changed on disk while it ran.

import { randomUUID } from "node:crypto";
import { basename, join, resolve } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { type Call, type Host, type Lane, SwornError, type ToolOutput } from "../../plugin/index.ts";
import { isRunning } from "../../plugin/lock.ts";
import { shellQuote } from "../../plugin/shells.ts";
import { isUnder } from "../../plugin/walls.ts";
import { gitFolderOf } from "./history.ts";
import { ancestry } from "./places.ts";
import type { Registry, Watch } from "./registry.ts";

/** The kernel dates files by a clock that lags by up to 10 ms. */
const TICK_MS = 12;
const END = "end";
/** Git rewrites these as it looks around, and they hold no content. */
const GIT_POINTERS = /^(index|(\w+_)?HEAD|packed-refs|(refs|logs)\/.*|worktrees\/[^/]+\/(index|(\w+_)?HEAD|logs\/.*))$/;

/** A folder that was moved has a new change time and an old modification time, and its files have neither. */
const CHANGED = `-cnewer "$mark" ! -path "$mark" \\( ! -type d -o ! -newer "$mark" -o ! -perm -500 \\) -print0`;
/** Every session of a project shares its build cache, so nothing labelled is left there, even in a read-only folder. */
const SWEEP = `case $XDG_CACHE_HOME in */sworn/build/*)
  command -p find "$XDG_CACHE_HOME" -type d ! -perm -700 -cnewer "$mark" -exec "$(command -pv chmod)" u+rwx {} \\;
  command -p find "$XDG_CACHE_HOME" ! -type d -cnewer "$mark" -delete;; esac`;

interface Own extends Watch {
  /** For a call that may write anywhere: the folders that were there before it. */
  folders?: Set<string>;
  /** Paths that the call was let write beyond the usual walls. */
  opened: string[];
}

export class Writes {
  private readonly calls = new Map<string, Own>();
  /** Of commands that outlived their calls. */
  private readonly lasting: Own[] = [];

  constructor(
    private readonly host: Host,
    private readonly registry: Registry,
  ) {}

  get folder(): string {
    return this.registry.folder;
  }

  async begin({ id, access }: Call, labels: string[], lane: Lane): Promise<void> {
    this.drop(lane.name, id);
    const { workspace } = lane;
    const opened = await Promise.all((access.write ?? []).map((path) => workspace.resolve(path)));
    const anywhere = access.command !== undefined || !opened.length;
    const added = (this.host.settings.addDirs ?? []).map((folder) => resolve(this.host.cwd, folder));
    const usual = anywhere ? [workspace.root, "/tmp", ...added, ...((await gitFolderOf(workspace.root)) ?? [])] : [];
    const roots = [...opened, ...(await Promise.all(usual.map((path) => workspace.resolve(path))))];
    const folders = anywhere ? new Set(await this.find(lane, roots, "-type d -print0")) : undefined;
    const watch = { watch: randomUUID(), labels, roots, since: Date.now() + 1, pid: process.pid };
    this.registry.add([watch]);
    this.calls.set(`${lane.name} ${id}`, { ...watch, folders, opened });
    await sleep(TICK_MS);
  }

  /** For a call that never ran. */
  drop(lane: string, call: string): void {
    const watch = this.calls.get(`${lane} ${call}`);
    if (watch) this.registry.add([{ done: watch.watch }]);
    this.calls.delete(`${lane} ${call}`);
  }

  /** For a call that may have run, and whose end was never seen. */
  keep(lane: string, call: string): void {
    const watch = this.calls.get(`${lane} ${call}`);
    if (watch) this.lasting.push(watch);
    this.calls.delete(`${lane} ${call}`);
  }

  async end({ id }: Call, { status, details }: ToolOutput, lane: Lane): Promise<void> {
    const watch = this.calls.get(`${lane.name} ${id}`);
    if (!watch) return;
    // If the search fails, the watch stays open and the next call tries again.
    this.keep(lane.name, id);
    await this.label(watch, lane);
    if (status === "unknown" || (details as { ended?: string } | undefined)?.ended === "background") return;
    this.lasting.splice(this.lasting.indexOf(watch), 1);
    this.registry.add([{ done: watch.watch }]);
  }

  /** A long output is kept in a file that commands may read. */
  labelOutput({ output }: ToolOutput, labels: string[], { session }: Lane): void {
    if (!output || !labels.length) return;
    this.registry.add([{ path: join(session.blobs.outputDir, basename(output.blob)), labels, session: session.id }]);
  }

  /** Labels what running or crashed calls of any session have written, unless the caller holds their labels anyway. */
  async catchUp(lane: Lane, held: readonly string[]): Promise<void> {
    for (const watch of this.host.find("workspace") ? this.registry.watches() : []) {
      const crashed = !isRunning(watch.pid);
      if (!crashed && watch.labels.every((label) => held.includes(label))) continue;
      const own = [...this.calls.values(), ...this.lasting].find((known) => known.watch === watch.watch);
      const roots = watch.roots.filter((root) => root !== "/tmp");
      const { root } = lane.workspace;
      if (!own && !roots.some((other) => isUnder(other, root) || isUnder(root, other))) continue;
      await this.label(own ?? { ...watch, roots, opened: roots }, lane);
      if (crashed) this.registry.add([{ done: watch.watch }]);
    }
  }

  async closeAll(lane: Lane): Promise<void> {
    for (const watch of this.lasting.splice(0)) {
      await this.label(watch, lane);
      this.registry.add([{ done: watch.watch }]);
    }
  }

  private async label({ roots, since, labels, folders, opened }: Own, lane: Lane): Promise<void> {
    const changed = await this.find(lane, roots, CHANGED, since);
    // A new folder is labelled whole, which keeps the list short and covers one that was moved there.
    const made = folders ? (await this.find(lane, roots, "-type d -print0")).filter((path) => !folders.has(path)) : [];
    const { workspace } = this.host.session().main;
    const writable = (path: string) =>
      workspace.mayWrite(path) || lane.workspace.mayWrite(path) || opened.some((root) => isUnder(path, root));
    const paths = new Set([...made, ...changed].filter(writable).flatMap(carrier));
    const known = this.registry.files();
    const isCovered = (path: string) =>
      ancestry(path).some(
        (above) => (above !== path && paths.has(above)) || labels.every((label) => known.get(above)?.includes(label)),
      );
    const isScratch = (path: string) =>
      isUnder(path, "/tmp") &&
      !isUnder(path, workspace.root) &&
      !roots.some((root) => root !== "/tmp" && !opened.includes(root) && isUnder(path, root)) &&
      workspace.mayWrite(path);
    const fresh = [...paths].filter((path) => !isCovered(path));
    this.registry.add(fresh.map((path) => ({ path, labels, session: isScratch(path) ? lane.session.id : undefined })));
  }

  /** It runs in the sandbox, which alone sees the session's /tmp. `command -p` passes over a `find` of the project's. */
  private async find({ workspace }: Lane, roots: string[], test: string, since?: number): Promise<string[]> {
    const search = `command -p find ${roots.map(shellQuote).join(" ")} ${test}`;
    const dated = (time: number) =>
      `mark=$(command -p mktemp) && command -p touch -d ${new Date(time).toISOString()} "$mark" || exit
       ${search}; ${SWEEP}; command -p rm "$mark"`;
    const chunks: Uint8Array[] = [];
    const script = `{ ${since === undefined ? search : dated(since)}; } 2>/dev/null; printf ${END}`;
    await workspace.exec(script, { onOutput: (chunk) => void chunks.push(Buffer.from(chunk)) });
    const paths = Buffer.concat(chunks).toString().split("\0");
    if (paths.pop() === END) return paths;
    throw new SwornError("unavailable", "The files that a labelled call writes could not be listed. Run sworn doctor.");
  }
}

/** The path that takes the label. Git may repack an object anywhere, so a new one labels the whole repository. */
function carrier(path: string): string[] {
  const [, git, inside = ""] = /^(.*?\/\.git)\/(.*)$/s.exec(path) ?? [];
  if (!git) return [path];
  return GIT_POINTERS.test(inside) ? [] : [/(^|\/)objects\//.test(inside) ? git : path];
}
