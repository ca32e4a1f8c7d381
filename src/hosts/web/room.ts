// One session, as the browsers that watch it see it. Looking takes no lock: it is opened when someone acts on it.
import {
  type BlobRef,
  type Entry,
  type Event,
  fold,
  primitives,
  readEvents,
  type Session,
  type Store,
  SwornError,
} from "../../plugin/index.ts";
import { serial } from "../../plugin/serial.ts";
import type { Update } from "../../plugin/session.ts";
import { readBlob } from "../../proof/blobs.ts";
import type { Agent } from "../../sdk/agent.ts";
import { pickPlace } from "../live/history.ts";
import { LocalLive } from "../live/local.ts";
import { connectLive, watchInBatches } from "../live/socket.ts";
import type { Input, Live, Outcome } from "../view/live.ts";
import type { Frame, Source } from "./protocol.ts";

const POLL_MS = 1000;
/** How long a session at rest keeps its lock with no browser on it. */
const LINGER_MS = 30 * 60_000;
/** The same for one that was started and never used, or that is only looked at. */
const UNUSED_MS = 2 * 60_000;

export interface Place {
  store: Store;
  paths: Agent["paths"];
  agentIn(cwd: string): Promise<Agent>;
}

interface Watcher {
  /** The next event that it needs. */
  next: number;
  send(frame: Frame): void;
  stop?(): void;
}

export class Room {
  private readonly watchers = new Set<Watcher>();
  private running?: Live;
  private readonly queue = serial();
  private timer?: NodeJS.Timeout;
  private used = Date.now();
  private cwd?: string;
  private modified?: number;

  constructor(
    readonly id: string,
    private readonly place: Place,
  ) {}

  get source(): Source {
    return this.local ? "here" : this.running ? "terminal" : "stored";
  }

  private get local(): LocalLive | undefined {
    return this.running instanceof LocalLive ? this.running : undefined;
  }

  /** Resolves once the watcher is attached, to the function that stops it. */
  watch(from: number, send: Watcher["send"]): Promise<() => void> {
    return this.inOrder(async () => {
      const watcher: Watcher = { next: from, send };
      if (!this.running) await this.join();
      await this.attach(watcher);
      this.watchers.add(watcher);
      this.wake();
      return () => {
        watcher.stop?.();
        this.watchers.delete(watcher);
      };
    });
  }

  /** The running session. If no process runs it, this one opens it, in its own folder. */
  live(): Promise<Live> {
    return this.inOrder(async () => {
      const running = this.running ?? (await this.join());
      if (running) return running;
      const agent = await this.place.agentIn(await this.folder());
      return this.host(agent, await agent.open(this.id));
    });
  }

  async host(agent: Agent, session: Session): Promise<Live> {
    const live = new LocalLive(agent, session, { keepsModel: true });
    await live.share();
    await this.change(live);
    return live;
  }

  async folder(): Promise<string> {
    return this.cwd ?? (await this.read()).cwd;
  }

  /** Looking at the history of a stored session is no reason to open it. */
  async submit(input: Input): Promise<Outcome> {
    if (!this.running && input.text.trim() === "/tree") return pickPlace(fold((await this.read()).events));
    return (await this.live()).submit(input);
  }

  /** Undefined while nothing runs it. */
  async info() {
    return this.running?.info();
  }

  async readBlob(ref: BlobRef): Promise<Uint8Array> {
    if (this.running) return Buffer.from(await this.running.readBlob(ref), "base64");
    return readBlob(primitives, (await this.place.store.read(this.id)).blobs, ref);
  }

  /** Stops what this process runs, and frees the lock. A terminal's session goes on. */
  release(): Promise<void> {
    return this.inOrder(async () => {
      const { local } = this;
      if (!local) return;
      await local.close();
      // One that was never written to is gone.
      if (!local.session.head) this.dismiss();
      await this.change(undefined);
    });
  }

  close(): Promise<unknown> {
    return this.inOrder(async () => {
      this.dismiss();
      await this.running?.close();
    }).finally(() => clearInterval(this.timer));
  }

  private dismiss(): void {
    for (const watcher of this.watchers) watcher.stop?.();
    this.watchers.clear();
  }

  private inOrder<T>(job: () => Promise<T>): Promise<T> {
    this.used = Date.now();
    return this.queue(job);
  }

  private async join(): Promise<Live | undefined> {
    const live = await connectLive(this.place.paths, this.id);
    live?.closed.then(() => this.inOrder(async () => this.running === live && this.change(undefined))).catch(() => {});
    if (live) await this.change(live);
    return live;
  }

  private async change(running: Live | undefined): Promise<void> {
    this.running = running;
    this.wake();
    for (const watcher of this.watchers) await this.attach(watcher);
  }

  private async attach(watcher: Watcher): Promise<void> {
    watcher.stop?.();
    watcher.stop = undefined;
    let source: Source | undefined = this.source;
    if (!this.running) return watcher.send({ source, updates: unseen(watcher, (await this.read()).events) });
    watcher.stop = watchInBatches(this.running, watcher.next, (updates) => {
      for (const update of updates) if (update.type === "event") watcher.next = update.event.seq + 1;
      watcher.send({ source, updates });
      source = undefined;
    });
  }

  private async read() {
    const { bytes } = await this.place.store.read(this.id);
    try {
      const events = readEvents(bytes);
      const { cwd } = (events[0] as Event<"session">).body;
      this.cwd = cwd;
      return { events, cwd };
    } catch (cause) {
      const advice = `To see where, run: sworn verify ${this.id}`;
      throw new SwornError("tampered", `The record of session ${this.id} is damaged. ${advice}`, { cause });
    }
  }

  private wake(): void {
    this.timer ??= setInterval(() => this.tick().catch(() => {}), POLL_MS).unref(); // the next tick tries again
  }

  private async tick(): Promise<void> {
    const { running, local } = this;
    if (this.watchers.size || local?.working) this.used = Date.now();
    if (this.watchers.size && !running) return this.inOrder(() => this.follow());
    if (Date.now() - this.used <= (local?.session.head ? LINGER_MS : UNUSED_MS)) return;
    clearInterval(this.timer);
    this.timer = undefined;
    await (local ? this.release() : running?.close());
  }

  /** A terminal may take up a stored session, and a headless run may add to it. */
  private async follow(): Promise<void> {
    if (this.running || (await this.join())) return;
    const { modified = 0 } = (await this.place.store.list(this.cwd)).find(({ id }) => id === this.id) ?? {};
    if (modified === this.modified) return;
    // A file's time is coarse, so a fresh one may not change at the next write.
    this.modified = Date.now() - modified > POLL_MS ? modified : undefined;
    const { events } = await this.read();
    for (const watcher of this.watchers) watcher.send({ updates: unseen(watcher, events) });
  }
}

function unseen(watcher: Watcher, events: Entry[]): Update[] {
  const updates = events.slice(watcher.next).map((event): Update => ({ type: "event", event }));
  watcher.next += updates.length;
  return updates;
}
