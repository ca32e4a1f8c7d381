// A session that is open for writing: its lanes, its watchers and its plugins.
import { messageOf, SwornError } from "../core/errors.ts";
import { type Answer, type BlobRef, MAIN, type Mounted } from "../core/events.ts";
import type { Log } from "../core/seams.ts";
import type { Host, Plugin, Settings } from "../plugin/index.ts";
import { primitives } from "../plugin/primitives.ts";
import { serial } from "../plugin/serial.ts";
import type { LaneOptions, SendOptions, Session, Update } from "../plugin/session.ts";
import { readBlob } from "../proof/blobs.ts";
import { LiveLane } from "./lane.ts";
import { blame, type Mounts } from "./mount.ts";
import { Recorder } from "./recorder.ts";
import { type Stored, sealOf } from "./stored.ts";

export interface Assembly {
  settings: Settings;
  plugins: Plugin[];
}

/** What a session is run with. `assemble` is called again at each reload. */
export interface Environment extends Pick<Host, "cwd" | "env" | "paths"> {
  interactive: boolean;
  assemble(): Promise<Assembly>;
}

export class LiveSession implements Session {
  readonly recorder: Recorder;
  readonly main = new LiveLane(this, MAIN);
  closing?: Promise<void>;
  private readonly lanes = new Map([[MAIN, this.main]]);
  private readonly watchers = new Set<(update: Update) => void>();
  /** Notices from before anybody watched. */
  private readonly unheard: Update[] = [];
  readonly inOrder = serial();

  constructor(
    readonly id: string,
    private readonly environment: Environment,
    private assembly: Assembly,
    readonly mounts: Mounts,
    log: Log,
    stored: Stored,
  ) {
    this.recorder = new Recorder(id, log, mounts.use("signer"), stored, (events) => {
      for (const event of events) this.emit({ type: "event", event });
    });
  }

  get cwd() {
    return this.environment.cwd;
  }
  get interactive() {
    return this.environment.interactive;
  }
  get settings() {
    return this.assembly.settings;
  }
  get state() {
    return this.recorder.state;
  }
  get head() {
    return this.recorder.stored.head;
  }
  get blobs() {
    return this.recorder.log.blobs;
  }
  get tools() {
    return this.mounts.list.flatMap(({ tools }) => tools ?? []);
  }
  get commands() {
    return this.mounts.list.flatMap(({ commands }) => commands ?? []);
  }

  send = (text: string, options?: SendOptions) => this.main.send(text, options);
  resume = () => this.main.resume();
  cancel = () => this.main.cancel();
  commit = () => this.recorder.commit();
  notice = (text: string) => this.emit({ type: "notice", text });
  readBlob = (ref: BlobRef) => readBlob(primitives, this.blobs, ref);
  find: Host["find"] = (seam) => this.mounts.find(seam);
  mask = async (text: string) => (await this.find("masker")?.mask(text)) ?? text;

  append: Session["append"] = (lane, draft) => (this.lanes.get(lane) ?? new LiveLane(this, lane)).append(draft);

  watch(listener: (update: Update) => void, from?: number): () => void {
    const past = from === undefined ? [] : this.state.events.slice(from, this.head?.size ?? 0);
    for (const event of past) listener({ type: "event", event });
    for (const update of this.unheard.splice(0)) listener(update);
    this.watchers.add(listener);
    return () => this.watchers.delete(listener);
  }

  emit(update: Update): void {
    if (update.type === "notice" && !this.watchers.size && this.unheard.length < 100) this.unheard.push(update);
    for (const { name, listeners = [] } of this.mounts.list)
      for (const listener of listeners) this.tell(name, listener, update);
    for (const watcher of [...this.watchers]) this.tell("the host", watcher, update);
  }

  /** A listener only observes, so its failure stops nothing. */
  private tell(owner: string, listener: (update: Update) => unknown, update: Update): void {
    const report = (error: unknown) => {
      if (update.type !== "notice") this.notice(`A listener of ${owner} failed: ${messageOf(error)}`);
    };
    try {
      const returned = listener(update);
      if (returned instanceof Promise) returned.catch(report);
    } catch (error) {
      report(error);
    }
  }

  async answer(question: number, { allow, by, text, remember }: Answer): Promise<void> {
    const masked = text && (await this.mask(text));
    const asked = this.state.questions.get(question);
    if (!asked) throw new SwornError("usage", `Event ${question} is not a question that waits for an answer.`);
    const body = { question, allow: allow === true, by, text: masked, remember };
    this.recorder.append(asked.lane, { kind: "answer", body });
    await this.commit();
  }

  async command(line: string): Promise<string | undefined> {
    const [, name = "", args = ""] = /^\/?(\S*)\s*(.*)$/s.exec(line.trim()) ?? [];
    // A later plugin is nearer to the user, so its command wins.
    const command = this.commands.findLast((entry) => entry.name === name || entry.aliases?.includes(name));
    if (!command) {
      const known = this.commands.map((entry) => `/${entry.name}`).join(", ");
      throw new SwornError("usage", `There is no command /${name}. There are: ${known}.`);
    }
    const output = await command.run(args, this);
    if (this.head) await this.commit();
    return output ?? undefined;
  }

  lane(name: string, options?: LaneOptions): LiveLane {
    const live = this.lanes.get(name);
    if (live) return live;
    if (!options) throw new SwornError("not_found", `No lane named ${name} is running.`);
    const parent = this.lane(options.from.lane);
    if (!this.state.lanes.has(name)) {
      const { leaf, labels } = parent.state;
      this.recorder.append(
        name,
        { kind: "branch", body: { from: options.from }, labels },
        options.inherit ? leaf : null,
      );
    }
    const lane = new LiveLane(this, name, parent, options);
    this.lanes.set(name, lane);
    return lane;
  }

  /** What is mounted, as the record states it. */
  describe(): Mounted {
    const { list } = this.mounts;
    return {
      plugins: list.map(({ name }) => name),
      kinds: Object.assign({}, ...list.map(({ events }) => events)),
      policy: Object.fromEntries(list.flatMap(({ name, policy }) => (policy === undefined ? [] : [[name, policy]]))),
    };
  }

  async runOpenHooks(): Promise<void> {
    for (const hook of this.mounts.hooks("open")) await hook.run(this);
  }

  private async runCloseHooks(): Promise<void> {
    for (const hook of this.mounts.hooks("close").reverse())
      await hook.run(this).catch((error) => this.notice(messageOf(error)));
  }

  async reload(): Promise<void> {
    if ([...this.lanes.values()].some(({ busy }) => busy)) {
      throw new SwornError("usage", "The agent is at work. Reload when the turn has ended.");
    }
    await this.inOrder(async () => {
      const before = this.assembly;
      const after = await this.environment.assemble();
      await this.runCloseHooks();
      await this.remount(after).catch(async (error) => {
        await this.remount(before);
        throw blame("list", "the reload", error);
      });
    });
  }

  private async remount(assembly: Assembly): Promise<void> {
    const { mounts, environment } = this;
    // The open log and its key belong to these two, so they stay.
    await mounts.unwind([mounts.providerOf("store"), mounts.providerOf("signer")]);
    const plugins = assembly.plugins.filter(({ name }) => !mounts.list.some((kept) => kept.name === name));
    await mounts.mount(plugins, { ...environment, settings: assembly.settings, session: () => this });
    this.assembly = assembly;
    for (const lane of this.lanes.values()) lane.remounted();
    this.main.append({ kind: "mounted", body: this.describe() });
    await this.runOpenHooks();
  }

  close(): Promise<void> {
    this.closing ??= Promise.resolve().then(async () => {
      const { recorder, mounts } = this;
      let seal: string | undefined;
      try {
        await Promise.all([...this.lanes.values()].map((lane) => lane.stop()));
        await this.runCloseHooks();
        if (await recorder.finish()) seal = await sealOf(this.id, recorder.stored, mounts.use("signer"));
      } finally {
        await recorder.log.close(seal).finally(() => mounts.unwind());
      }
    });
    return this.closing;
  }
}
