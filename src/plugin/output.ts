// Any tool's output: secrets masked, the whole of it kept, and a preview for the model if it is long.

import { existsSync, readdirSync, statSync } from "node:fs";
import { join } from "node:path";
import type { BlobRef, Blobs, BlobWriter } from "../core/index.ts";
import { printable } from "../core/text.ts";
import { placeholder } from "../rules/edit.ts";
import { FailureScanner } from "./failures.ts";

export const SPILL_OVER = 12_000;
export const MAX_OUTPUT = 2 ** 30;
export const MAX_STORED = 4 * 2 ** 30;
const HEAD = 2_000;
const TAIL = 4_000;
const FAILURES = 3_000;
/** Smaller pieces are joined first. Larger ones are searched and hashed as they come, while the processor still has them. */
const BATCH = 32 * 1024;
/** Number 0 is no one secret's. It has the usual form so that it is never written into a file. */
const mask = (bytes: number) => Buffer.from(placeholder(0, bytes));

/** Of the states of a redrawn line, only those of a progress meter are dropped. A lone CR may just end a line. */
function redrawn(line: string): string {
  const states = line.split("\r").map(printable).filter(Boolean);
  return states
    .filter((state, at) => at === states.length - 1 || !/\d%/.test(state) || !/\d%/.test(states[at + 1] ?? ""))
    .join("\n");
}

/** Text that is safe on a terminal and useful to a model. */
export const plainText = (text: string): string =>
  text.includes("\r") ? text.split("\n").map(redrawn).join("\n") : printable(text);

/** Replaces known values in a stream, holding back only an end that could be the start of one. */
class Masker {
  private readonly secrets: Buffer[];
  private held: Buffer = Buffer.alloc(0);

  constructor(secrets: readonly string[]) {
    this.secrets = secrets.filter(Boolean).map((secret) => Buffer.from(secret));
    this.secrets.sort((a, b) => b.length - a.length);
  }

  next(chunk: Buffer, last = false): Buffer {
    const data = this.held.length ? Buffer.concat([this.held, chunk]) : chunk;
    const spans: [number, number][] = [];
    for (const secret of this.secrets)
      for (let at = data.indexOf(secret); at >= 0; at = data.indexOf(secret, at + secret.length))
        spans.push([at, at + secret.length]);
    let end = last ? data.length : this.unfinished(data);
    spans.sort((a, b) => b[0] - a[0]);
    for (const [from, to] of spans) if (from < end && to > end) end = from;
    this.held = data.subarray(end);
    const pieces: Buffer[] = [];
    let done = 0;
    for (const [from, to] of spans.reverse()) {
      if (from >= end) break;
      if (from >= done) pieces.push(data.subarray(done, from), mask(to - from));
      done = Math.max(done, to);
    }
    return done ? Buffer.concat([...pieces, data.subarray(done, end)]) : data.subarray(0, end);
  }

  private unfinished(data: Buffer): number {
    let first = data.length;
    for (const secret of this.secrets) {
      let at = data.indexOf(secret[0] as number, Math.max(0, data.length - secret.length + 1));
      while (at >= 0 && secret.compare(data, at, data.length, 0, data.length - at))
        at = data.indexOf(secret[0] as number, at + 1);
      if (at >= 0) first = Math.min(first, at);
    }
    return first;
  }
}

type Spills = Pick<Blobs, "spill"> & Partial<Pick<Blobs, "outputDir">>;
const stored = new WeakMap<Spills, number>();

/** The bytes of output in a folder. */
export const outputSize = (folder: string | undefined): number =>
  (folder && existsSync(folder) ? readdirSync(folder) : []).reduce(
    (sum, name) => sum + statSync(join(folder as string, name)).size,
    0,
  );

/** Sets aside up to `wanted` bytes of what a session may store, counting its earlier runs. */
function takeRoom(blobs: Spills, wanted: number): number {
  const used = stored.get(blobs) ?? outputSize(blobs.outputDir);
  const granted = Math.max(0, Math.min(wanted, MAX_STORED - used));
  stored.set(blobs, used + granted);
  return granted;
}

export interface CaptureOptions {
  blobs: Spills;
  /** From `credentials.secrets()`. */
  secrets?: readonly string[];
  /** Gets the output as it comes, in plain text. Of a flood it gets only samples. */
  progress?(text: string): void;
  maxBytes?: number;
}

export interface Captured {
  text: string;
  output?: BlobRef;
}

const LIVE_MS = 50;

export class Capture {
  private size = 0;
  private readonly masker: Masker;
  private readonly scanner = new FailureScanner(plainText);
  private head: Buffer = Buffer.alloc(0);
  private tail: Buffer = Buffer.alloc(0);
  private batch: Buffer[] = [];
  private flushed = 0;
  private written = 0;
  private writer?: BlobWriter;
  private writing = Promise.resolve();
  private readonly decoder = new TextDecoder();
  private shown = 0;
  private timer?: NodeJS.Timeout;

  constructor(private readonly options: CaptureOptions) {
    this.masker = new Masker(options.secrets ?? []);
  }

  /** The limit is reached, and more is dropped. Stop what produces it. */
  get full(): boolean {
    return this.size >= (this.options.maxBytes ?? MAX_OUTPUT);
  }

  /** Wait for what it returns, or the output gathers in memory. */
  write(chunk: Uint8Array): void | Promise<void> {
    if (this.full) return;
    this.keep(this.masker.next(Buffer.from(chunk.buffer, chunk.byteOffset, chunk.length)));
    if (this.options.progress) this.timer ??= setTimeout(() => this.show(), LIVE_MS);
    if (this.size - this.flushed >= BATCH) return this.flush();
  }

  async end(): Promise<Captured> {
    clearTimeout(this.timer);
    this.keep(this.masker.next(Buffer.alloc(0), true));
    if (this.size <= SPILL_OVER) return { text: plainText(Buffer.concat(this.batch).toString()) };
    await this.flush();
    return { output: await this.writer?.close(), text: this.preview() };
  }

  private keep(data: Buffer): void {
    this.size += data.length;
    this.batch.push(data);
    this.tail = (data.length >= TAIL ? data : Buffer.concat([this.tail, data])).subarray(-TAIL);
  }

  private flush(): Promise<void> {
    const data = this.batch.length === 1 ? (this.batch[0] as Buffer) : Buffer.concat(this.batch);
    this.scanner.add(data);
    if (!this.flushed) this.head = data.subarray(0, HEAD);
    this.batch = [];
    this.flushed = this.size;
    const room = takeRoom(this.options.blobs, data.length);
    this.written += room;
    const store = async () => {
      this.writer ??= await this.options.blobs.spill();
      await this.writer.write(data.subarray(0, room));
    };
    if (room) this.writing = this.writing.then(store);
    return this.writing;
  }

  private show(): void {
    this.timer = undefined;
    const fresh = this.tail.subarray(Math.max(0, this.tail.length - (this.size - this.shown)));
    // An escape sequence that is cut off waits for its end.
    // biome-ignore lint/suspicious/noControlCharactersInRegex: it looks for an escape
    const open = /\x1b(\[[0-?]*|\][^\x07\x1b\n]*)?$/.exec(fresh.toString("latin1"))?.[0].length ?? 0;
    const gap = this.size - this.shown > fresh.length ? "\n…\n" : "";
    this.shown = this.size - open;
    const text = plainText(this.decoder.decode(fresh.subarray(0, fresh.length - open), { stream: true }));
    if (text) this.options.progress?.(gap + text);
  }

  private whereabouts(): string {
    if (this.written === this.size) return `The whole output is in ${this.writer?.path}`;
    const kept = this.writer
      ? `only the first ${this.written} bytes are in ${this.writer.path}`
      : "the rest is not kept";
    return `This session has stored its limit of ${MAX_STORED / 2 ** 30} GiB of output, so ${kept}`;
  }

  private preview(): string {
    // Whole lines, unless that would give up most of the room.
    const [lastBreak, firstBreak] = [this.head.lastIndexOf(10), this.tail.indexOf(10)];
    const head = lastBreak > HEAD / 2 ? this.head.subarray(0, lastBreak) : this.head;
    const tail = firstBreak < TAIL / 2 ? this.tail.subarray(firstBreak + 1) : this.tail;
    const start = plainText(new TextDecoder().decode(head, { stream: true }));
    const end = plainText(tail.toString().replace(/^\ufffd+/, ""));
    const failures = this.scanner
      .best(head.length, this.size - tail.length, FAILURES)
      .filter((text) => !start.includes(text));
    return [
      start,
      `[${this.size - head.length - tail.length} of ${this.size} bytes left out. ${this.whereabouts()} ]`,
      ...(failures.length ? ["[Lines there that look like failures:]", ...failures, "[The end of the output:]"] : []),
      end,
    ].join("\n");
  }
}

/** The same for output that is already at hand. */
export async function captureText(text: string, options: CaptureOptions): Promise<Captured> {
  const capture = new Capture(options);
  await capture.write(Buffer.from(text));
  return capture.end();
}
