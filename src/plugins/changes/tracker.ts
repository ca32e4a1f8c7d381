// From a turn's first call that can change a file to the turn's end, what changes is put down to that turn.
import { renameSync, rmSync, statSync, utimesSync } from "node:fs";
import { join, relative } from "node:path";
import { type Change, ofTurn, sameContent } from "../../plugin/changes.ts";
import { type FileTree, fileTreeOf } from "../../plugin/file-tree.ts";
import { type Call, codeOf, type Host, type Lane, messageOf, SwornError } from "../../plugin/index.ts";
import { Cache, type Opening } from "./cache.ts";
import { recordChanges } from "./record.ts";
import { Rules, withOuterRules } from "./rules.ts";
import { scan } from "./scan.ts";
import { compare, leavesOut, type Snapshot } from "./snapshot.ts";

/** How closely the moment of a crash is known. */
const HEARTBEAT_MS = 250;
/** How many events back an uncovered path counts as already told. */
const RECENT = 32;
const ANY_FILE = "**";

interface Span extends Omit<Opening, "since"> {
  start: Snapshot;
  /** The files that `write` and `edit` named, and whether anything else ran that could change one. */
  named: Set<string>;
  ranOthers: boolean;
}

/** Some file systems take these for the same name. */
const folded = (path: string) => path.normalize("NFC").toLowerCase();

export class Tracker {
  private readonly cache: Cache;
  private readonly closing = new AbortController();
  private queue: Promise<unknown> = Promise.resolve();
  private last?: Snapshot;
  private span?: Span;
  private heartbeat?: NodeJS.Timeout;
  /** Why the workspace as a whole gets no snapshot. */
  private tooLarge?: string;
  private warned = false;

  private constructor(
    private readonly host: Host,
    readonly tree: FileTree,
    private readonly hidden: string[],
    folder: string,
  ) {
    this.cache = new Cache(folder);
    const { root } = tree.workspace;
    if (tree.local && (root === "/" || `${host.paths.home}/`.startsWith(`${root}/`)))
      this.tooLarge = "it holds the home folder";
  }

  static async open(host: Host, folder: string): Promise<Tracker> {
    const hide = host.find("hidden")?.paths() ?? [];
    const workspace = host.use("workspace");
    return new Tracker(host, await fileTreeOf(hide.length ? workspace.within({ hide }) : workspace), hide, folder);
  }

  private get manifest(): string {
    return `${this.host.session().id}.open`;
  }

  private inOrder(job: () => Promise<unknown>): Promise<void> {
    const done = this.queue.then(job).then(() => {});
    this.queue = done.catch(() => {});
    return done;
  }

  /** Makes the copies while the model thinks. The turn's own snapshot then only has to look for what changed since. */
  warm(): Promise<void> {
    const { cache, tree } = this;
    return this.inOrder(async () => {
      if (this.last || this.span || !tree.local || !tree.workspace.mayWrite(tree.workspace.root)) return;
      const snapshot = await this.whole(this.closing.signal);
      if (!snapshot || !cache.hasUnsaved) return;
      await cache.save("latest", snapshot, { turn: 0, since: 0 });
      ignoringFailure(() => cache.prune());
    });
  }

  async beforeCall({ tool, access }: Call, lane: Lane): Promise<void> {
    const { root } = this.tree.workspace;
    // Outside a turn, a call is the user's own.
    const turn = (lane.session.main.state.turn ?? lane.state.turn)?.seq;
    if (turn === undefined || !`${lane.workspace.root}/`.startsWith(root.replace(/\/?$/, "/"))) return;
    const [written] = tool.name === "write" || tool.name === "edit" ? (access.write ?? []) : [];
    const path = written && relative(root, await lane.workspace.resolve(written));
    if (path?.startsWith("../")) return;
    await this.inOrder(async () => {
      if (this.span && this.span.turn !== turn && !lane.parent) await this.finish();
      if (!this.span) await this.begin(turn);
      const span = this.span as Span;
      span.ranOthers ||= !path;
      if (!path || span.named.has(path)) return;
      if (span.only) {
        await this.capture(span);
        span.only = [...span.only, path];
        await this.restart(span, await this.look(span.start, span.only));
      }
      span.named.add(path);
    }).catch((cause) => {
      const remedy = `To work without undo, add "changes" to the setting "without".`;
      throw new SwornError("unavailable", `No snapshot could be taken, so nothing ran: ${messageOf(cause)}. ${remedy}`);
    });
  }

  afterCall(): Promise<void> {
    return this.inOrder(async () => this.span && this.restart(this.span, await this.capture(this.span)));
  }

  endTurn(lane: Lane): Promise<void> {
    const { state, main } = lane.session;
    if (!this.span || (lane.parent && main.state.turn)) return Promise.resolve();
    // A subagent in the background may be in the middle of a call.
    const othersWork = [...state.lanes.values()].some(({ name, calls }) => name !== lane.name && calls.length);
    return othersWork ? this.afterCall() : this.settle();
  }

  settle(): Promise<void> {
    return this.inOrder(() => this.finish());
  }

  /** Records the changes of a turn that a crash cut short. */
  recover(): Promise<void> {
    return this.inOrder(async () => {
      const { state, notice } = this.host.session();
      const path = join(this.cache.folder, this.manifest);
      const start = this.cache.load(this.manifest);
      const recorded = start && (state.byKind["changes.files"]?.at(-1)?.seq ?? -1) >= start.since;
      const wasCalling = [...state.lanes.values()].some(({ calls, subcalls }) => calls.length || subcalls.size);
      const lastResult = state.events.findLast(({ kind }) => kind.endsWith("result"))?.time ?? 0;
      const died = Math.max(statSync(path).mtimeMs + (wasCalling ? 2 * HEARTBEAT_MS : 0), lastResult + 1);
      try {
        if (!start) throw new Error("its snapshot is gone from the cache");
        if (!recorded) await this.capture({ ...start, start, named: new Set(), ranOthers: true }, died);
      } catch (error) {
        if (codeOf(error) === "storage") throw error;
        notice(`The file changes of the interrupted turn were not recorded: ${messageOf(error)}.`);
      }
      rmSync(path);
    });
  }

  async close(): Promise<void> {
    this.closing.abort();
    await this.settle();
    this.cache.dropUnsaved();
  }

  private async look(previous: Snapshot | undefined, only?: string[], signal?: AbortSignal): Promise<Snapshot> {
    const { tree, cache, host } = this;
    const bare = Rules.none(JSON.stringify([this.hidden, host.settings.sandbox]));
    const rules = tree.local ? await withOuterRules(bare, tree.workspace.root, host) : bare;
    return scan({ tree, cache, rules, bare, previous, only, signal });
  }

  /** The whole workspace, unless it is too large. */
  private async whole(signal?: AbortSignal): Promise<Snapshot | undefined> {
    const known = this.tooLarge ? undefined : (this.last ?? (this.tree.local ? this.cache.load("latest") : undefined));
    const previous = this.cache.usable(known);
    this.last = undefined;
    try {
      if (!this.tooLarge) this.last = await this.look(previous, undefined, signal);
    } catch (error) {
      if (codeOf(error) !== "limit") throw error;
      this.tooLarge = messageOf(error);
    }
    return this.last;
  }

  private async begin(turn: number): Promise<void> {
    const whole = await this.whole();
    const start = whole ?? (await this.look(undefined, []));
    if (!whole && !this.warned) {
      const cause = `${this.tree.workspace.root} gets no snapshot, because ${this.tooLarge}`;
      this.host.session().notice(`${cause}. Undo covers write and edit there, but not commands.`);
      this.warned = true;
    }
    const span: Span = { turn, start, only: whole ? undefined : [], named: new Set(), ranOthers: false };
    await this.restart(span, start);
    this.span = span;
    const path = join(this.cache.folder, this.manifest);
    this.heartbeat = setInterval(
      () => ignoringFailure(() => utimesSync(path, new Date(), new Date())),
      HEARTBEAT_MS,
    ).unref();
  }

  private async restart(span: Span, start: Snapshot): Promise<void> {
    span.start = start;
    const since = this.host.session().state.events.length;
    await this.cache.save(this.manifest, start, { turn: span.turn, only: span.only, since });
  }

  private async finish(): Promise<void> {
    const { span, cache } = this;
    if (!span) return;
    this.span = undefined;
    clearInterval(this.heartbeat);
    const path = join(cache.folder, this.manifest);
    try {
      await this.capture(span);
    } catch (cause) {
      this.last = undefined;
      rmSync(path, { force: true });
      const body = { turn: span.turn, root: this.tree.workspace.root, files: [], uncovered: [ANY_FILE] };
      this.host.session().main.append({ kind: "changes.files", body });
      throw new SwornError("unavailable", `This turn's file changes could not be recorded: ${messageOf(cause)}.`);
    }
    renameSync(path, join(cache.folder, span.only ? "partial" : "latest"));
    ignoringFailure(() => cache.prune());
  }

  /** Records what changed since the span's start, and returns the snapshot that shows it. */
  private async capture({ turn, start, only, named, ranOthers }: Span, died?: number): Promise<Snapshot> {
    const { tree, cache } = this;
    const session = this.host.session();
    const now = await this.look(start, only);
    if (!only) this.last = now;
    const found = compare(start, now);

    // If only write and edit ran, any other change is the user's.
    const theirs = new Set([...named].map(folded));
    const isOurs = (path: string) => ranOthers || theirs.has(folded(path));
    const holdsOurs = (folder: string) =>
      ranOthers || [...theirs].some((path) => path.startsWith(`${folded(folder)}/`));
    const late = new Set<string>();
    for (const { path } of died ? found.files : []) {
      if (((await tree.status(path))?.changed ?? 0) > (died as number)) late.add(path);
    }
    function* files(): Iterable<Change> {
      for (const change of found.files.filter(({ path }) => isOurs(path))) {
        const [before, after] = [change.before, change.after].map((copy) => copy && cache.read(copy));
        if (!sameContent(before, after))
          yield { path: change.path, before, after, late: late.has(change.path) || undefined };
      }
    }
    const unseen = [...named].filter((path) => leavesOut(start, path) || leavesOut(now, path));
    const told = ofTurn(session.state.byKind["changes.files"]?.slice(-RECENT) ?? [], turn);
    const uncovered = [
      ...new Set([...found.uncovered.filter(isOurs), ...unseen, ...(only && ranOthers ? [ANY_FILE] : [])]),
    ].filter((path) => !told.some(({ body }) => body.uncovered?.includes(path)));
    const [made, removed] = [found.made.filter(holdsOurs), found.removed.filter(holdsOurs)];
    const size = session.state.events.length;
    await recordChanges(session.main, tree, { turn }, { files: files(), made, removed, uncovered });
    if (session.state.events.length > size) await session.commit();
    return now;
  }
}

function ignoringFailure(chore: () => void): void {
  try {
    chore();
  } catch {} // Another session may have done it first, and no turn depends on it.
}
