// What every decoder shares: a reply under assembly, and the rules for when it counts as one.
import { createParser } from "eventsource-parser";
import { type Draft, type Failure, type Part, type Reply, textOf } from "../core/events.ts";
import { isTooDeep, TOO_DEEP } from "../core/nesting.ts";
import type { Usage } from "../core/route.ts";
import type { Delta } from "../core/seams.ts";
import type { Decoder } from "./codec.ts";
import { classify } from "./failure.ts";
import { asCount, asText, json, parseObject } from "./json.ts";

/** Several times the stream of the longest reply that any model can give. */
const LARGEST_STREAM = 256 * 1024 * 1024;
const LARGEST_UNSTREAMED = 16 * 1024 * 1024;
/** In characters. Half of what a record takes in one event. */
const LARGEST_REPLY = 16 * 1024 * 1024;
const MOST_CALLS = 2_000;
const MOST_PARTS = 20_000;

export type CallPart = Part & { type: "call" };
export type TextPart = Part & { type: "text" | "reasoning" };

export class Assembly {
  readonly parts: Part[] = [];
  /** Set by the event that says the reply is whole. */
  stop?: Reply["stop"];
  /** Set only by a final count. */
  usage?: Usage;
  failure?: Failure;
  /** Nothing more is to come. */
  settled = false;
  private calls = 0;
  private length = 0;

  constructor(private readonly onDelta?: (delta: Delta) => void) {}

  add<P extends Part>(part: P): P {
    if (this.parts.push(part) > MOST_PARTS) this.overrun(`The reply has over ${MOST_PARTS} parts.`);
    if (part.type === "call" && ++this.calls > MOST_CALLS) this.overrun(`The reply has over ${MOST_CALLS} calls.`);
    return part;
  }

  /** Appends to a part's text or arguments. What is not text is nothing. */
  extend(part: Part, piece: unknown): void {
    const text = asText(piece);
    if (!text) return;
    this.length += text.length;
    if (this.length > LARGEST_REPLY) this.overrun("The reply passed 16 MB.");
    if (part.type === "call") part.args += text;
    else part.text += text;
    this.onDelta?.({ part: part.type === "call" ? "args" : part.type, text });
  }

  /** Counts that are all zero are no counts. */
  count(counts: { [K in Exclude<keyof Usage, "billed">]?: unknown }, billed?: string): void {
    const found = Object.entries(counts).flatMap(([name, value]) => (asCount(value) ? [[name, value]] : []));
    if (!found.some(([name]) => name !== "output")) return;
    this.usage = { input: 0, output: 0, ...Object.fromEntries(found), ...(billed && { billed }) };
  }

  /** The provider sent an error in place of the rest. */
  refuse(error: unknown): void {
    this.fail(classify({ body: json({ error }) }));
  }

  fail(failure: Pick<Failure, "code" | "message">): void {
    this.failure ??= { accepted: true, ...failure };
    this.settled = true;
  }

  /** Stops the decoder where it is. Another attempt would be as costly and end the same way, so none is made. */
  overrun(what: string): never {
    this.fail({ code: "bad_request", message: `${what} None of it was acted on. Ask for less, or try another model.` });
    throw new RangeError();
  }

  outcome(): Draft<"reply" | "failure"> {
    const { stop, usage } = this;
    const parts = this.parts.filter((part) => part.type === "call" || part.text || part.opaque !== undefined);
    const text = textOf(parts);
    const calls = parts.filter((part) => part.type === "call");
    if (!stop) this.fail({ code: "incomplete", message: "The stream ended before the reply was whole." });
    else if (stop === "end" && !calls.length && !text.trim()) {
      this.fail({ code: "incomplete", message: "The model's reply was empty." });
    }
    if (this.failure) return { kind: "failure", body: { ...this.failure, usage, partial: text || undefined } };
    for (const call of calls) if (stop === "end" && !call.args.trim()) call.args = "{}";
    return { kind: "reply", body: { parts, stop: stop ?? "end", usage } };
  }
}

/** Makes a decoder that never throws out of one that may. */
export function decoderOf(reply: Assembly, feed: (chunk: Uint8Array) => void, flush?: () => void): Decoder {
  let room = LARGEST_STREAM;
  const guarded = (step: () => void) => {
    try {
      if (!reply.settled) step();
    } catch {
      // The engine's own words would make the outcome differ from one machine to another.
      if (!reply.settled) reply.fail({ code: "incomplete", message: "The stream held an event that is malformed." });
    }
  };
  return {
    push(chunk) {
      guarded(() => feed(chunk.length > room ? chunk.subarray(0, room) : chunk));
      room -= chunk.length;
      if (room < 0 && !reply.settled) reply.fail({ code: "bad_request", message: "The stream passed 256 MB." });
      return reply.settled;
    },
    end() {
      if (flush) guarded(flush);
      return reply.outcome();
    },
  };
}

/** Decodes server-sent events. `read` is also given the whole body of a server that did not stream. */
export function eventDecoder<Event>(reply: Assembly, read: (event: Event) => void, atDone?: () => void): Decoder {
  const utf8 = new TextDecoder();
  let unstreamed: string | undefined = "";
  let ended = false;
  const parse = (text: string) => (isTooDeep(text) ? reply.overrun(`The reply is ${TOO_DEEP}.`) : parseObject(text));
  const parser = createParser({
    onEvent({ event, data }) {
      unstreamed = undefined;
      if (reply.settled) return;
      const text = data.trim();
      const value = text.startsWith("{") ? parse(text) : null;
      // Skipping a broken event could lose the middle of a call. One that the stream's end cut off is merely missing.
      if (value === undefined && !ended) throw new SyntaxError();
      if (event === "error" || value?.error) reply.refuse(value?.error ?? value ?? text);
      else if (value) read(value as Event);
      else if (text === "[DONE]") {
        atDone?.();
        reply.settled = true;
      }
    },
  });
  const feed = (chunk: Uint8Array) => {
    const text = utf8.decode(chunk, { stream: true });
    if (unstreamed !== undefined) unstreamed += text.slice(0, LARGEST_UNSTREAMED - unstreamed.length);
    parser.feed(text);
  };
  return decoderOf(reply, feed, () => {
    ended = true;
    parser.feed("\n\n");
    const whole = unstreamed?.trimStart().startsWith("{") ? parse(unstreamed) : undefined;
    if (whole?.error) reply.refuse(whole.error);
    else if (whole) read(whole as Event);
    else if (unstreamed?.trimStart().startsWith("<")) {
      reply.fail({ code: "bad_request", message: "The server sent a web page, not a reply. Check the base URL." });
    }
  });
}
