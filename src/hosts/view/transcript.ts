// The blocks of one lane, on its current branch. Each update costs the same at any length.
import { callId } from "../../core/context.ts";
import { type Entry, type Event, isKind, type Json, type Result, textOf } from "../../core/events.ts";
import { REMOVED } from "../../core/lane.ts";
import type { Delta } from "../../core/seams.ts";
import type { State } from "../../core/state.ts";
import type { TurnSummary } from "../../plugin/changes.ts";
import type { Block, CallBlock, NoticeBlock, ReplyBlock } from "./blocks.ts";
import { calledBy, fieldsOf, titleOf } from "./blocks.ts";

/** How much of a running call's output is kept. */
export const OUTPUT_TAIL = 16_000;
/** Starts the id of a `!command`, and names the note that tells the model of it, which its block makes needless. */
export const USER_SHELL = "user-shell";

/** A workflow numbers its calls under its own id, as 21.0/3. */
export const outerCall = (id: string): string => id.replace(/\/.*/, "");

const madeBy = ({ seq, time }: Entry) => ({ id: String(seq), version: 0, done: true, time, seq });

export class Transcript {
  /** It only grows. A move in the history makes a new transcript. */
  readonly blocks: Block[] = [];
  /** The reply in flight. */
  reply?: ReplyBlock;
  /** The open turn. */
  turn?: { began: number; steps: number; cost: bigint };
  /** Calls and questions that have not ended, by id. */
  readonly open = new Map<string, Block>();
  private aside = false;
  private facts?: TurnSummary;

  constructor(
    readonly lane: string,
    private readonly state: State,
    /** By the `seq` of a result. */
    private readonly displays: ReadonlyMap<number, string>,
  ) {}

  apply(entry: Entry): void {
    if (this.turn) this.turn.cost += this.state.charges.get(entry.seq) ?? 0n;
    if (entry.body !== undefined) this.applyEvent(entry);
    else if (entry.kind === "reply" || entry.kind === "failure") this.endReply(entry.seq, { text: REMOVED });
    else if (entry.kind === "end") this.settle();
    else if (entry.kind === "result") {
      const call = [...this.open.values()].find(({ type }) => type === "call")?.id ?? "";
      this.endCall({ call, status: "ok", text: REMOVED });
    }
  }

  delta({ part, text }: Delta): void {
    const { reply } = this;
    if (!reply) return;
    if (part === "args") reply.writing += text.length;
    else reply[part === "text" ? "text" : "thinking"] += text;
    reply.version++;
  }

  started(id: string, tool: string, args: Json, time: number): void {
    // A tool that only reads can start before the reply that asked for it is on disk.
    const direct = !/^\d+\.\d+$/.test(id);
    const call = this.call(id) ?? (direct && this.isInner(id) ? undefined : this.addCall(id, tool, args, time, direct));
    if (call) change(call, { tool, args, time, status: "running" });
    else this.output(outerCall(id), `${titleOf({ tool, args })}\n`);
  }

  output(id: string, text: string): void {
    const call = this.call(id);
    if (call) change(call, { output: (call.output + text).slice(-OUTPUT_TAIL) });
  }

  notice(text: string, level: NoticeBlock["level"], time: number, command?: string): void {
    const id = `notice-${this.blocks.length}`;
    this.blocks.push({ id, version: 0, done: true, time, type: "notice", level, text, command });
  }

  call(id: string): CallBlock | undefined {
    const block = this.open.get(id);
    return block?.type === "call" ? block : undefined;
  }

  /** Ends what a branch, a crash or a turn's end left open. */
  settle(): void {
    for (const block of this.open.values()) {
      if (block.type === "call" && block.byUser && block.status === "running") continue; // it can outlast a turn
      this.close(block.id, block.type === "call" ? { status: "unknown" } : {});
    }
    if (this.reply) change(this.reply, { done: true });
    this.reply = undefined;
    this.turn = undefined;
    this.facts = undefined;
  }

  private applyEvent(event: Event): void {
    const { seq, time } = event;
    const base = madeBy(event);
    switch (event.kind) {
      case "admit":
        this.turn ??= { began: time, steps: 0, cost: 0n };
        for (const admitted of event.body.messages) {
          const message = this.state.events[admitted];
          const { from, text, images } = isKind(message, "message") ? message.body : ({ text: REMOVED } as never);
          const at = { ...base, id: String(admitted), seq: admitted };
          this.blocks.push(from ? { ...at, type: "note", from, text } : { ...at, type: "user", text, images });
        }
        break;
      case "note":
        if (event.body.from !== USER_SHELL) {
          this.blocks.push({ ...base, type: "note", from: event.body.from, text: event.body.text });
        }
        break;
      case "mask": {
        const text = event.body.span?.text ?? "Parts of the context were set aside. The record keeps them.";
        this.blocks.push({ ...base, type: "note", from: event.body.reason, text });
        break;
      }
      case "request":
        this.aside = event.body.aside !== undefined;
        if (!this.aside) this.startReply(event);
        break;
      case "reply":
        if (!this.aside) this.addReply(event);
        break;
      case "failure": {
        const { code, message, partial = this.reply?.text ?? "" } = event.body;
        this.endReply(seq, { text: partial, failure: code === "cancelled" ? undefined : message });
        break;
      }
      case "call":
      case "subcall": {
        const { call: id, tool, args } = event.body;
        const direct = event.kind === "subcall" && !this.isInner(id);
        const call = this.call(id) ?? (direct ? this.addCall(id, tool ?? "", args ?? {}, time, true) : undefined);
        if (call) change(call, { tool: tool ?? call.tool, args: args ?? call.args, seq: call.seq ?? seq });
        break;
      }
      case "result":
      case "subresult":
        this.endCall(event.body, this.displays.get(seq));
        break;
      case "question": {
        const call = this.call(event.body.call ?? "");
        if (call) change(call, { asked: true });
        this.addOpen({ ...base, done: false, type: "question", question: event.body });
        break;
      }
      case "answer":
        this.close(String(event.body.question), { answer: event.body });
        break;
      case "recovery":
        for (const block of this.open.values()) {
          if (block.type === "question") this.close(block.id, {});
          else if (block.type === "call" && block.direct) this.close(block.id, { status: "unknown" });
        }
        break;
      case "branch":
        this.settle();
        break;
      case "check.summary":
        this.facts = event.body;
        break;
      case "end": {
        const { began = time, steps = 0, cost = 0n } = this.turn ?? {};
        const { facts } = this;
        this.settle();
        const figures = { ms: time - began, steps, cost: BigInt(facts?.cost ?? cost) };
        this.blocks.push({ ...base, type: "summary", end: event.body, ...figures, facts });
        break;
      }
    }
  }

  private startReply(event: Entry): void {
    this.reply = { ...madeBy(event), done: false, type: "reply", thinking: "", text: "", writing: 0 };
    this.blocks.push(this.reply);
  }

  private addReply(event: Event<"reply">): void {
    const { seq, time } = event;
    const { parts } = event.body;
    // A fork and an import have replies without their requests.
    if (!this.reply) this.startReply(event);
    const thinking = parts.flatMap((part) => (part.type === "reasoning" ? part.text : [])).join("");
    this.endReply(seq, { thinking, text: textOf(parts) });
    if (this.turn) this.turn.steps++;
    for (const [index, part] of parts.entries()) {
      if (part.type !== "call") continue;
      const id = callId(seq, index);
      const { tool, args } = calledBy(part);
      (this.call(id) ?? this.addCall(id, tool, args, time, false)).seq = seq;
    }
  }

  private endReply(seq: number, fields: Partial<ReplyBlock>): void {
    if (this.reply) change(this.reply, { ...fields, seq, done: true });
    this.reply = undefined;
  }

  /** What a tool calls in its turn gets no block of its own. */
  private isInner(id: string): boolean {
    return (
      !id.startsWith(USER_SHELL) && [...this.open.values()].some((block) => block.type === "call" && !block.direct)
    );
  }

  private addCall(id: string, tool: string, args: Json, time: number, direct: boolean): CallBlock {
    const base = { id, version: 0, done: false, time, byUser: id.startsWith(USER_SHELL) };
    return this.addOpen({ ...base, type: "call", tool, args, direct, status: "waiting", output: "", lanes: [] });
  }

  private endCall(result: Result, display?: string): void {
    const { diff: given } = fieldsOf(result.details);
    const diff = typeof given === "string" ? given : undefined;
    this.close(result.call, { status: result.status, result, display, diff, output: "" });
  }

  private addOpen<B extends Block>(block: B): B {
    this.blocks.push(block);
    this.open.set(block.id, block);
    return block;
  }

  private close(id: string, fields: Partial<Block>): void {
    const block = this.open.get(id);
    if (block) change(block, { ...fields, done: true });
    this.open.delete(id);
  }
}

export function change<B extends Block>(block: B, fields: Partial<B>): void {
  Object.assign(block, fields).version++;
}
