// Walks a transcript once, handing over each line when it can no longer change.
import { counted, oneLine } from "../../core/text.ts";
import type { Block, ReplyBlock } from "../view/blocks.ts";
import type { Transcript } from "../view/transcript.ts";
import type { View } from "../view/view.ts";
import { blockLines, type Look, thinkingLines } from "./blocks.ts";
import { MarkdownStream } from "./markdown.ts";
import { dim, hang, yellow } from "./style.ts";

/** How far back a resumed or redrawn session is printed. */
const REPLAYED = { blocks: 300, characters: 200_000 };
/** More open calls than this would not fit the live area. */
const LIVE_BLOCKS = 12;

const indent = (lines: string[]) => lines.map((line) => line && `  ${line}`);

function replayStart({ blocks, open }: Transcript): number {
  let first = blocks.length;
  for (let size = 0; first > 0 && blocks.length - first < REPLAYED.blocks && size < REPLAYED.characters; ) {
    const block = blocks[--first];
    if (block && "text" in block) size += block.text.length;
  }
  return [...open.values()].reduce((least, block) => Math.min(least, blocks.lastIndexOf(block)), first);
}

export class Printer {
  /** The first block that is not wholly printed. */
  private next: number;
  /** Notices do not wait for the blocks before them, so these are printed already. */
  private readonly early = new Set<Block>();
  /** Passed over while they are open, since a command of the user's may run for many turns. */
  private readonly late = new Set<Block>();
  private stream?: MarkdownStream;
  private thought = false;
  /** The last block printed, and whether it took one line, which decide the gap before the next. */
  private last?: { block: Block; short: boolean };
  private opening: string[];

  constructor(
    private readonly view: View,
    readonly transcript: Transcript,
    private readonly look: Look,
    private readonly onReady: () => void,
  ) {
    this.next = replayStart(transcript);
    const id = view.state.session?.id;
    this.opening = this.next
      ? ["", dim(`… ${counted(this.next, "earlier item")}. To read them: sworn show ${id}`)]
      : [];
  }

  finished(): string[] {
    const { blocks } = this.transcript;
    const out = this.opening.splice(0);
    const print = (block: Block, lines: string[]) => {
      if (!lines.length) return;
      for (const line of this.spaced(block, lines, this.last)) out.push(line);
      this.last = { block, short: lines.length === 1 };
    };
    for (const block of this.late) {
      if (block.type !== "reply" && block.done && this.late.delete(block))
        print(block, blockLines(block, this.view, this.look));
    }
    for (let block = blocks[this.next]; block; block = blocks[++this.next]) {
      if (block.type === "reply") {
        print(block, this.advance(block));
        if (this.stream) break;
      } else if (!block.done && (block.type !== "call" || block.direct)) this.late.add(block);
      else if (!block.done) break;
      else if (!this.early.delete(block)) print(block, blockLines(block, this.view, this.look));
    }
    for (const block of blocks.slice(this.next)) {
      if (block.type !== "notice" || this.early.has(block)) continue;
      this.early.add(block);
      print(block, blockLines(block, this.view, this.look));
    }
    return out;
  }

  /** What is still changing. Call `finished` first. */
  live(): string[] {
    const out: string[] = [];
    let { last } = this;
    const open = [...this.transcript.blocks.slice(this.next).filter((block) => !this.early.has(block)), ...this.late];
    for (const block of open.slice(0, LIVE_BLOCKS)) {
      const look = { ...this.look, expanded: false };
      const lines = block.type === "reply" ? this.replyTail(block) : blockLines(block, this.view, look);
      if (!lines.length) continue;
      out.push(...this.spaced(block, lines, last));
      last = { block, short: lines.length === 1 };
    }
    return open.length > LIVE_BLOCKS ? [...out, dim(`… and ${open.length - LIVE_BLOCKS} more`)] : out;
  }

  private spaced(block: Block, lines: string[], last: Printer["last"]): string[] {
    const run = last?.short && last.block.type === block.type && (block.type === "call" || block.type === "note");
    return last?.block === block || run || block.type === "question" ? lines : ["", ...lines];
  }

  /** Leaves `stream` set until the reply is wholly printed. */
  private advance(reply: ReplyBlock): string[] {
    this.stream ??= new MarkdownStream(this.look.width - 2);
    let lines: string[] = [];
    if (!this.thought && (reply.text || reply.done)) {
      this.thought = true;
      lines = thinkingLines(reply, true, this.look);
      if (lines.length && reply.text.trim()) lines.push("");
    }
    lines = lines.concat(indent(this.stream.advance(reply.text, reply.done)));
    this.stream.loading?.then(this.onReady);
    if (!reply.done || this.stream.loading) return lines;
    this.stream = undefined;
    this.thought = false;
    return reply.failure ? [...lines, ...hang(yellow("! "), dim(oneLine(reply.failure, 400)), this.look.width)] : lines;
  }

  private replyTail(reply: ReplyBlock): string[] {
    if (this.transcript.blocks[this.next] !== reply) return [];
    return this.thought ? indent(this.stream?.tail() ?? []) : thinkingLines(reply, false, this.look);
  }
}
