// What changes while a turn's calls run is put down to that turn. What changes while it waits is the user's.

import { renameSync, rmSync, statSync, utimesSync } from "node:fs";
import { join, relative } from "node:path";
import { ofTurn } from "../../plugin/changes.ts";
import { type FileTree, fileTreeOf } from "../../plugin/file-tree.ts";
import { type Call, codeOf, type Host, type Lane, messageOf, SwornError, type ToolOutput } from "../../plugin/index.ts";
import { serial } from "../../plugin/serial.ts";
import { ANY_FILE, attribute, type Span } from "./attribute.ts";
import { Cache } from "./cache.ts";
import { recordChanges } from "./record.ts";
import { isCurrent } from "./scan.ts";
import type { Snapshot } from "./snapshot.ts";
import { Snapshots } from "./snapshots.ts";

/** How closely the moment of a crash is known. */
const HEARTBEAT_MS = 250;
/** How many events back an uncovered path counts as already told. */
const RECENT = 32;
const IN_GIT = /(^|\/)\.git(\/|$)/;

const isAtRest = ({ idle, named }: Span) => idle && !named.size;

export class Tracker {
  readonly snapshots: Snapshots;
  private readonly closing = new AbortController();
  private readonly queue = serial();
  /** The calls that can be changing files now. One that waits for approval is not among them. */
  private readonly running = new Set<string>();
  private span?: Span;
  private heartbeat?: NodeJS.Timeout;
  private warned = false;
  /** Something was left running, so a change between calls may be its work or the user's. */
  private lingers = false;

  private constructor(
    private readonly host: Host,
    readonly tree: FileTree,
    readonly cache: Cache,
    hidden: string[],
  ) {
    this.snapshots = new Snapshots(host, tree, cache, hidden);
  }

  static async open(host: Host, folder: string): Promise<Tracker> {
    const hide = host.find("hidden")?.paths() ?? [];
    const workspace = host.use("workspace");
    const tree = await fileTreeOf(hide.length ? workspace.within({ hide }) : workspace);
    return new Tracker(host, tree, new Cache(folder), hide);
  }

  private get manifest(): string {
    return `${this.host.session().id}.open`;
  }

  private inOrder(job: () => Promise<unknown>): Promise<void> {
    return this.queue(job).then(() => {});
  }

  /** The model or the user is thinking, so there is time to record what the calls so far did, or to make the first copies. */
  meanwhile(): Promise<void> {
    return this.inOrder(async () => {
      const { span } = this;
      if (!this.tree.local) return;
      if (!span) return this.warm();
      if (isAtRest(span) || this.running.size) return;
      await this.restart(span, await this.capture(span), true);
    });
  }

  /** The turn's own snapshot then only has to look for what changed since. */
  private async warm(): Promise<void> {
    const { cache, tree } = this;
    if (this.snapshots.last || !tree.workspace.mayWrite(tree.workspace.root)) return;
    const snapshot = await this.snapshots.whole(this.closing.signal);
    if (!snapshot || !cache.hasUnsaved) return;
    await cache.save("latest", snapshot, { turn: 0, since: 0 });
    ignoringFailure(() => cache.prune());
  }

  async beforeCall({ id, tool, access }: Call, lane: Lane): Promise<void> {
    this.running.add(id);
    const { workspace } = this.tree;
    const { root } = workspace;
    // Outside a turn, a call is the user's own.
    const turn = (lane.session.main.state.turn ?? lane.state.turn)?.seq;
    if (turn === undefined || !`${lane.workspace.root}/`.startsWith(root.replace(/\/?$/, "/"))) return;
    const asked = await Promise.all((access.write ?? []).map((path) => lane.workspace.resolve(path)));
    const [written] = tool.name === "write" || tool.name === "edit" ? asked : [];
    const path = written && relative(root, written);
    if (path?.startsWith("../")) return;
    // No snapshot looks at a guarded path, so one that was opened for a command may change unseen.
    const guarded = asked.filter((real) => !path && real.startsWith(`${root}/`) && !workspace.mayWrite(real));
    const uncovered = guarded.map((real) => relative(root, real)).filter((name) => !IN_GIT.test(name));
    await this.inOrder(async () => {
      if (this.span && this.span.turn !== turn && !lane.parent) await this.finish();
      if (!this.span) await this.begin(turn);
      const span = this.span as Span;
      // Only that file will be put down to the turn, so what the user has done to the others need not be looked for.
      if (span.idle && path && !span.only && !this.lingers) {
        if (span.named.has(path)) return;
        if (await isCurrent(this.tree, span.start, path)) {
          span.named.add(path);
          return this.save(span);
        }
      }
      if (span.idle) await this.restart(span, await this.capture(span));
      span.ranOthers ||= !path;
      if (uncovered.length) await recordChanges(lane.session.main, this, { turn: span.turn }, { files: [], uncovered });
      if (!path || span.named.has(path)) return;
      if (span.only) {
        await this.capture(span);
        span.only = [...span.only, path];
        await this.restart(span, await this.snapshots.take(span.start, span.only));
      }
      span.named.add(path);
    }).catch((cause) => {
      const remedy = `To work without undo, add "changes" to the setting "without".`;
      throw new SwornError("unavailable", `No snapshot could be taken, so nothing ran: ${messageOf(cause)}. ${remedy}`);
    });
  }

  async afterCall({ details }: ToolOutput, { id, tool }: Call): Promise<void> {
    this.running.delete(id);
    this.lingers ||= tool.name === "terminal" || (details as { ended?: string } | undefined)?.ended === "background";
    if (this.host.settings.snapshots === "step") await this.catchUp();
  }

  private catchUp(): Promise<void> {
    return this.inOrder(
      async () => this.span && this.restart(this.span, await this.capture(this.span), isAtRest(this.span)),
    );
  }

  endTurn(lane: Lane): Promise<void> {
    const { state, main } = lane.session;
    if (!this.span || (lane.parent && main.state.turn)) return Promise.resolve();
    // A subagent in the background may be in the middle of a call.
    const othersWork = [...state.lanes.values()].some(({ name, calls }) => name !== lane.name && calls.length);
    if (othersWork) return this.catchUp();
    this.running.clear(); // A call that was cancelled as it began has no end of its own.
    return this.settle();
  }

  settle(): Promise<void> {
    return this.inOrder(() => this.finish());
  }

  /** Records the changes of a turn that a crash cut short. */
  recover(): Promise<void> {
    return this.inOrder(async () => {
      const { state, notice } = this.host.session();
      const path = join(this.cache.folder, this.manifest);
      const saved = this.cache.load(this.manifest);
      const lastResult = state.events.findLast(({ kind }) => kind.endsWith("result"))?.time ?? 0;
      const wasCalling = [...state.lanes.values()].some(
        ({ calls, subcalls }) => calls.length || [...subcalls.values()].some(({ result }) => !result),
      );
      const died = Math.max(statSync(path).mtimeMs + (wasCalling ? 2 * HEARTBEAT_MS : 0), lastResult + 1);
      try {
        if (!saved) throw new Error("its snapshot is gone from the cache");
        const { start, opening } = saved;
        if ((state.byKind["changes.files"]?.at(-1)?.seq ?? -1) < opening.since)
          await this.capture({ ...opening, start, named: new Set(opening.named), ranOthers: !opening.idle }, died);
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

  private async begin(turn: number): Promise<void> {
    const whole = await this.snapshots.whole();
    const start = whole ?? (await this.snapshots.take(undefined, []));
    if (!whole && !this.warned) {
      const cause = `${this.tree.workspace.root} gets no snapshot, because ${this.snapshots.tooLarge}`;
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

  private restart(span: Span, start: Snapshot, idle = false): Promise<void> {
    Object.assign(span, { start, idle }, idle && { named: new Set(), ranOthers: false });
    return this.save(span);
  }

  private save({ start, turn, only, idle, named }: Span): Promise<void> {
    const since = this.host.session().state.events.length;
    return this.cache.save(this.manifest, start, { turn, only, since, idle, named: idle ? [...named] : undefined });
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
      this.snapshots.last = undefined;
      rmSync(path, { force: true });
      const body = { turn: span.turn, root: this.tree.workspace.root, files: [], uncovered: [ANY_FILE] };
      this.host.session().main.append({ kind: "changes.files", body });
      throw new SwornError("unavailable", `This turn's file changes could not be recorded: ${messageOf(cause)}.`);
    }
    renameSync(path, join(cache.folder, span.only ? "partial" : "latest"));
    ignoringFailure(() => cache.prune());
  }

  /** Records what changed since the span's start, and returns the snapshot that shows it. */
  private async capture(span: Span, died?: number): Promise<Snapshot> {
    const session = this.host.session();
    const { state, main } = session;
    const now = await this.snapshots.take(span.start, span.only);
    const found = await attribute(this, span, now, { unsure: span.idle && this.lingers, died });
    const told = ofTurn(state.byKind["changes.files"]?.slice(-RECENT) ?? [], span.turn);
    const uncovered = found.uncovered.filter((path) => !told.some(({ body }) => body.uncovered?.includes(path)));
    const size = state.events.length;
    await recordChanges(main, this, { turn: span.turn }, { ...found, uncovered });
    if (state.events.length > size) await session.commit();
    return now;
  }
}

function ignoringFailure(chore: () => void): void {
  try {
    chore();
  } catch {} // Another session may have done it first, and no turn depends on it.
}
