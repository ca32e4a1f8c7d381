// Tells an editor what changed in the transcript, live or on a load.
import { resolve } from "node:path";
import type { SessionUpdate, ToolCall, ToolCallContent, ToolKind } from "@agentclientprotocol/sdk";
import { inputTokens, isKind, MAIN, type Session, type Update } from "../../plugin/index.ts";
import { plainText } from "../../plugin/output.ts";
import { type Block, type CallBlock, fieldsOf, titleOf, typedPart } from "../view/blocks.ts";
import type { Transcript } from "../view/transcript.ts";
import { View } from "../view/view.ts";

const KINDS: Record<string, ToolKind> = {
  read: "read",
  write: "edit",
  edit: "edit",
  bash: "execute",
  terminal: "execute",
  grep: "search",
  glob: "search",
  fetch: "fetch",
  todo: "think",
};
const STATUS = { waiting: "pending", running: "in_progress", ok: "completed" } as const;

const plain = (text: string) => ({ type: "text", text }) as const;

/** Editors draw content as Markdown, and output must stay text. */
export function fence(text: string): string {
  const longest = (text.match(/`+/g) ?? []).reduce((most, run) => Math.max(most, run.length), 2);
  const marks = "`".repeat(longest + 1);
  return `${marks}\n${text.trimEnd()}\n${marks}`;
}

export const fenced = (text: string): ToolCallContent => ({ type: "content", content: plain(fence(text)) });

/** The protocol takes the text before and after, so each hunk is given with its context. */
function hunksOf(diff: string, path: string): ToolCallContent[] {
  const created = diff.startsWith("--- /dev/null");
  return diff
    .split(/(?<=\n)@@ [^\n]*\n/)
    .slice(1)
    .map((hunk) => {
      const lines = hunk.split(/(?<=\n)/);
      const side = (sign: string) =>
        lines
          .map((line, at) =>
            line[0] === " " || line[0] === sign
              ? line.slice(1, lines[at + 1]?.startsWith("\\ No newline") ? -1 : undefined)
              : "",
          )
          .join("");
      return { type: "diff", path, oldText: created ? null : side("-"), newText: side("+") };
    });
}

function toolCall(block: CallBlock, cwd: string): ToolCall {
  const named = fieldsOf(block.result?.details).path ?? fieldsOf(block.args).path;
  const path = typeof named === "string" ? resolve(cwd, named) : undefined;
  const output = block.result?.text ?? plainText(block.output);
  const hunks = block.diff && path ? hunksOf(block.diff, path) : [];
  return {
    toolCallId: block.id,
    title: titleOf(block),
    kind: Object.hasOwn(KINDS, block.tool) ? KINDS[block.tool] : "other",
    status: STATUS[block.status as keyof typeof STATUS] ?? "failed",
    locations: path ? [{ path }] : undefined,
    content: hunks.length ? hunks : output ? [fenced(output)] : [],
  };
}

/** What the editor has of a block. */
interface Told {
  version: number;
  thinking: number;
  text: number;
}

export class Updates {
  private readonly view: View;
  private transcript: Transcript;
  private next: number;
  private readonly open = new Map<Block, Told>();
  private readonly extras: SessionUpdate[] = [];
  private scheduled = false;

  constructor(
    private readonly session: Session,
    private readonly send: (update: SessionUpdate) => void,
  ) {
    this.view = new View(session.state.events.slice(0, session.head?.size ?? 0));
    this.transcript = this.view.main;
    this.next = this.transcript.blocks.length;
  }

  /** The `seq` to watch from. */
  get seen(): number {
    return this.view.state.events.length;
  }

  replay(): void {
    for (const block of this.transcript.blocks) {
      if (block.type !== "user") this.tell(block, { version: -1, thinking: 0, text: 0 });
      else this.send({ sessionUpdate: "user_message_chunk", content: plain(typedPart(block.text).typed) });
    }
    if (this.view.todos.length) this.send(this.plan());
  }

  apply(update: Update): void {
    this.view.apply(update);
    if (this.transcript !== this.view.main) this.flush();
    if (update.type === "event" && update.event.lane === MAIN) {
      const { event } = update;
      const { route } = this.session.main.state;
      if (event.kind === "todo.list") this.extras.push(this.plan());
      if (isKind(event, "reply") && event.body.usage && route) {
        const used = inputTokens(event.body.usage) + event.body.usage.output;
        const cost = route.price && { amount: Number(this.view.state.ledger.spent) / 1e12, currency: "USD" };
        this.extras.push({ sessionUpdate: "usage_update", used, size: route.contextWindow, cost });
      }
    }
    if (!this.scheduled) setImmediate(() => this.flush());
    this.scheduled = true;
  }

  /** Words of Sworn's own, such as a command's answer. */
  say(text: string): void {
    this.flush();
    this.send({ sessionUpdate: "agent_message_chunk", content: plain(text) });
  }

  knows(call: string): boolean {
    return this.transcript.call(call) !== undefined;
  }

  flush(): void {
    this.scheduled = false;
    const { blocks } = this.transcript;
    for (const block of blocks.slice(this.next)) this.open.set(block, { version: -1, thinking: 0, text: 0 });
    for (const [block, told] of this.open) {
      if (told.version !== block.version) this.tell(block, told);
      if (block.done) this.open.delete(block);
    }
    for (const update of this.extras.splice(0)) this.send(update);
    // An editor cannot take back what it has shown, so after a move in the history it only hears what follows.
    this.transcript = this.view.main;
    this.next = this.transcript.blocks.length;
  }

  private tell(block: Block, told: Told): void {
    if (block.type === "reply") {
      for (const [field, sessionUpdate] of [
        ["thinking", "agent_thought_chunk"],
        ["text", "agent_message_chunk"],
      ] as const) {
        const fresh = block[field].slice(told[field]);
        if (fresh) this.send({ sessionUpdate, content: plain(fresh) });
        told[field] = block[field].length;
      }
      if (block.failure && block.text) this.aside(`That reply broke off: ${block.failure}`);
    } else if (block.type === "call") {
      const call = toolCall(block, this.session.cwd);
      this.send(
        told.version < 0
          ? { sessionUpdate: "tool_call", ...call, rawInput: block.args }
          : { sessionUpdate: "tool_call_update", ...call },
      );
    } else if (block.type === "notice") this.aside(block.text);
    told.version = block.version;
  }

  private aside(text: string): void {
    this.send({ sessionUpdate: "agent_message_chunk", content: plain(`\n\n> ${text.replaceAll("\n", "\n> ")}\n\n`) });
  }

  private plan(): SessionUpdate {
    const entries = this.view.todos.map(({ text, status }) => ({ content: text, status, priority: "medium" as const }));
    return { sessionUpdate: "plan", entries };
  }
}
