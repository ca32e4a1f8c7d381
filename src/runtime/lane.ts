// A lane at work: its loop, and the handle that hosts and plugins hold.
import { setMaxListeners } from "node:events";
import { codeOf, messageOf, SwornError } from "../core/errors.ts";
import type { Draft, End, Event, Json, Kind, Message, Question } from "../core/events.ts";
import { textOf } from "../core/events.ts";
import { joinLabels } from "../core/labels.ts";
import { next, type Step } from "../core/next.ts";
import type { Route } from "../core/route.ts";
import { laneOf } from "../core/state.ts";
import { estimateTokens } from "../core/window.ts";
import { joinWalls, type Walls } from "../core/workspace.ts";
import { primitives } from "../plugin/primitives.ts";
import { serial } from "../plugin/serial.ts";
import type { Lane, LaneOptions, SendOptions, TurnResult } from "../plugin/session.ts";
import { Renderer, type RequestOptions } from "../wire/index.ts";
import { runSubcall } from "./calls.ts";
import { untilDeadline } from "./deadline.ts";
import { exchange } from "./exchange.ts";
import { perform } from "./perform.ts";
import { recordRoute, recordSetup, requirePrice } from "./prefix.ts";
import { ask } from "./questions.ts";
import { newSalt } from "./recorder.ts";
import type { LiveSession } from "./session.ts";
import { Toolbox } from "./toolbox.ts";

/** Kinds whose content may come from anything that the lane has seen, and so carry all its labels. */
const DERIVED = new Set([
  "message",
  "reply",
  "failure",
  "call",
  "result",
  "subcall",
  "subresult",
  "note",
  "mask",
  "question",
]);

const CANCELLED: TurnResult = { reason: "cancelled", text: "" };

export class LiveLane implements Lane {
  private cancelling = newController();
  readonly between = serial();
  private driving?: Promise<void>;
  private readonly senders = new Map<number, { resolve(result: TurnResult): void; reject(error: unknown): void }>();
  /** A subcall may run outside any step, and closing waits for its result too. */
  private readonly subcalls = new Set<Promise<unknown>>();
  private route?: Route;
  private renderer?: Renderer;
  private preparedTurn?: number;

  constructor(
    readonly session: LiveSession,
    readonly name: string,
    readonly parent?: LiveLane,
    readonly options?: LaneOptions,
  ) {}

  get state() {
    return laneOf(this.session.state, this.name);
  }

  get signal() {
    return this.cancelling.signal;
  }

  get busy() {
    return this.driving !== undefined && (this.state.turn !== undefined || this.state.inbox.length > 0);
  }

  // The loop

  private wake(): Promise<void> {
    this.driving ??= this.drive();
    return this.driving;
  }

  private async drive(): Promise<void> {
    try {
      while (await this.between(() => this.step()));
    } catch (error) {
      // The record can take no more, so this cannot be told as an event.
      this.driving = undefined;
      for (const { reject } of this.senders.values()) reject(error);
      this.senders.clear();
      throw error;
    }
  }

  private async step(): Promise<boolean> {
    let end: End | undefined;
    try {
      const step = this.next();
      if (step.do === "wait") {
        this.driving = undefined;
        return false;
      }
      end = await perform(this, step);
    } catch (error) {
      if (codeOf(error) === "storage" || !this.state.turn) throw error;
      end = this.signal.aborted
        ? { reason: "cancelled" }
        : { reason: "failed", message: await this.session.mask(messageOf(error)) };
    }
    if (end) await this.endTurn(end);
    return true;
  }

  private next(): Step {
    const { state } = this;
    if (!this.signal.aborted) return this.session.mounts.find("loop")?.next(state) ?? next(state);
    if (!state.turn) return { do: "wait" };
    return state.calls.length ? { do: "call" } : { do: "end", reason: "cancelled" };
  }

  private async endTurn(end: End): Promise<void> {
    const result = { ...end, text: textOf(this.state.turn?.reply?.parts ?? []) };
    for (const hook of this.session.mounts.hooks("end")) {
      await hook.run(result, this).catch((error) => this.session.notice(messageOf(error)));
    }
    this.append({ kind: "end", body: end });
    const answered = [...this.senders].filter(([seq]) => !this.state.inbox.some((message) => message.seq === seq));
    await this.session.commit();
    for (const [seq, { resolve }] of answered) {
      this.senders.delete(seq);
      resolve(result);
    }
  }

  /** Waits until `start` calls back or the lane is cancelled. `start` returns its own clean-up. */
  async until(start: (done: () => void) => () => unknown): Promise<void> {
    const { signal } = this;
    if (signal.aborted) return;
    let done = () => {};
    const finished = new Promise<void>((resolve) => {
      done = resolve;
    });
    const stop = start(done);
    signal.addEventListener("abort", done);
    await finished;
    signal.removeEventListener("abort", done);
    stop();
  }

  // Messages

  async send(text: string, { mode = "steer", labels, ...rest }: SendOptions = {}): Promise<TurnResult> {
    if (!text.trim() && !rest.images?.length) throw new SwornError("usage", "The message is empty.");
    if (this.session.closing) throw new SwornError("closed", `Session ${this.session.id} is closed.`);
    // Hooks take their time, and messages must still be recorded in the order in which they were sent.
    const { ended } = await this.session.inOrder(async () => {
      await this.chosenRoute(); // so that a missing key is an error before anything is recorded
      const message = await untilDeadline(this.throughHooks({ text, mode, ...rest }), this.signal, undefined);
      if (!message) return { ended: CANCELLED };
      const { seq } = this.append({ kind: "message", body: message, labels });
      this.wake().catch(() => {}); // the sender is told
      return { ended: new Promise<TurnResult>((resolve, reject) => this.senders.set(seq, { resolve, reject })) };
    });
    return ended;
  }

  private async throughHooks(message: Message): Promise<Message | undefined> {
    for (const hook of this.session.mounts.hooks("input").reverse())
      message = (await hook.run(message, this)) ?? message;
    return message;
  }

  async resume(): Promise<TurnResult | undefined> {
    const { turn, inbox, ended, context } = this.state;
    const atRest = !turn && !inbox.length;
    if (atRest && (!ended || ended.reason === "done")) return undefined;
    await this.chosenRoute();
    if (atRest && !this.state.turn) {
      this.append({ kind: "admit", body: { messages: [] } });
      const text = `The last turn stopped early (${ended?.message ?? ended?.reason}). Go on with it.`;
      if (context.at(-1)?.type === "reply") this.append({ kind: "note", body: { from: "loop", text } });
    }
    await this.wake();
    return this.state.ended;
  }

  withdraw(seq: number): Message | undefined {
    const message = this.state.inbox.find((waiting) => waiting.seq === seq);
    if (!message) return undefined;
    this.append({ kind: "withdraw", body: { messages: [seq] } });
    this.senders.get(seq)?.resolve(CANCELLED);
    this.senders.delete(seq);
    return message;
  }

  async cancel(): Promise<Message[]> {
    this.cancelling.abort(); // first, since a message in its hooks may be what holds up the order
    const waiting = await this.session.inOrder(async () =>
      this.state.inbox.flatMap(({ seq, from, text }) => {
        const message = this.withdraw(seq);
        if (!from) return message ?? [];
        // A plugin's message, such as a subagent's report, is not the user's to take back. It starts no turn now.
        this.append({
          kind: "note",
          body: { from, text, asOf: message?.asOf },
          labels: this.session.state.events[seq]?.labels,
        });
        return [];
      }),
    );
    await this.stop();
    if (this.signal.aborted && !this.session.closing) this.cancelling = newController();
    if (this.senders.size) this.wake().catch(() => {});
    return waiting;
  }

  /** Ends what runs, and leaves the inbox as it is. */
  async stop(): Promise<void> {
    this.cancelling.abort();
    if (this.session.closing) await this.session.inOrder(async () => {});
    await this.driving?.catch(() => {});
    await this.between(() => {});
    if (!this.session.closing) return;
    await Promise.allSettled(this.subcalls);
    for (const { resolve } of this.senders.values()) resolve(CANCELLED);
  }

  // The record

  append<K extends Kind>(draft: Draft<K>): Event<K> {
    const labels = joinLabels(DERIVED.has(draft.kind) ? this.state.labels : [], draft.labels);
    return this.session.recorder.append(this.name, { ...draft, labels });
  }

  async branch(seq: number): Promise<void> {
    if (this.busy) throw new SwornError("usage", "The agent is at work. Cancel the turn before moving in the history.");
    if (!this.session.state.events[seq]) throw new SwornError("usage", `This session has no event ${seq}.`);
    this.session.recorder.append(this.name, { kind: "branch", body: {} }, seq);
    await this.session.commit();
  }

  ask(question: Question) {
    return ask(this, question);
  }

  // The model

  async chosenRoute(): Promise<Route> {
    const choice = this.options?.model;
    this.route ??=
      this.parent && !choice
        ? await this.parent.chosenRoute()
        : await this.session.mounts.use("model").route(choice, this.state.route ?? this.parent?.state.route);
    return requirePrice(this, this.route);
  }

  async setModel(choice: string): Promise<Route> {
    const route = requirePrice(
      this,
      await this.session.mounts.use("model").route(choice, this.route ?? this.state.route),
    );
    this.route = route;
    if (!this.busy) await this.between(() => recordRoute(this));
    return route;
  }

  /** Records what the next request needs beside the conversation. */
  async prepare(): Promise<Route> {
    const route = await recordRoute(this);
    const { salt, turn } = this.state;
    if (!salt || turn?.seq !== this.preparedTurn) await recordSetup(this, route);
    this.preparedTurn = turn?.seq;
    return route;
  }

  render(options?: RequestOptions) {
    const { session } = this;
    const codecs = () => Object.assign({}, ...session.mounts.list.map((parts) => parts.codecs));
    this.renderer ??= new Renderer({ primitives, readBlob: (ref) => session.readBlob(ref), codecs: codecs() });
    return this.renderer.render(this.state, options);
  }

  async measure() {
    if (!this.state.salt) await this.prepare();
    const rendered = await this.render();
    return Object.assign(rendered, { tokens: estimateTokens(this.state, rendered) });
  }

  aside(text: string, maxOutput?: number) {
    return exchange(this, { aside: text, maxOutput });
  }

  /** Forgets what came from plugins that are no longer mounted. */
  remounted(): void {
    this.renderer = undefined;
  }

  // Tools. A lane has what each of its ancestors has, at most.

  private get ancestry(): LaneOptions[] {
    return this.parent && this.options ? [...this.parent.ancestry, this.options] : [];
  }

  get toolbox(): Toolbox {
    const limits = [this.session.settings.onlyTools, ...this.ancestry.map(({ tools }) => tools)];
    return new Toolbox(
      this.session.tools,
      limits.filter((names) => names !== undefined),
    );
  }

  get workspace() {
    return this.workspaceWithin(undefined);
  }

  workspaceWithin(granted: Walls | undefined) {
    const workspace = this.session.mounts.use("workspace");
    const walls = joinWalls(granted, this.ancestry.some(({ readOnly }) => readOnly) ? { readOnly: true } : undefined);
    const root = this.ancestry.findLast((options) => options.root)?.root;
    return walls || root ? workspace.within(walls ?? {}, root) : workspace;
  }

  call(tool: string, args: Json, id = `sub-${newSalt().slice(0, 12)}`) {
    const result = runSubcall(this, tool, args, id).finally(() => this.subcalls.delete(result));
    this.subcalls.add(result);
    return result;
  }
}

function newController(): AbortController {
  const controller = new AbortController();
  setMaxListeners(0, controller.signal); // every parallel call listens
  return controller;
}
