// The one projection from what the model should see to messages that every provider accepts, whatever the history holds.
import { callId, type Item } from "../core/context.ts";
import type { Image, Part } from "../core/events.ts";
import { isTooDeep } from "../core/nesting.ts";
import type { Route } from "../core/route.ts";
import type { Role, WireMessage, WirePart, WireResult } from "./codec.ts";
import { json, parseObject } from "./json.ts";
import { quirksOf } from "./quirks.ts";

export type Projected = WireMessage<Image>;
type Reply = Item & { type: "reply" };

const NO_RESULT = "No result was recorded for this call. It may or may not have run.";
const NO_IMAGES = "[An image was left out: this model reads none.]";
const isBlank = (text: string) => !/\S/.test(text);

/** A note cannot close its own tag, and so cannot go on in the user's voice. */
function note(from: string, text: string): string {
  const safe = text.replace(/<(?=\s*\/?\s*harness-note)/gi, "&lt;");
  return `<harness-note from="${from.replace(/[^\w .:/-]/g, "_")}" by-user="no">\n${safe}\n</harness-note>`;
}

const CONTINUE: Projected = { role: "user", text: note("harness", "Continue."), images: [] };

/** Arguments that were cut off, malformed or too deep go back as none. The result says what was wrong with them. */
function argumentsOf(text: string): string {
  const value = !isTooDeep(text) && parseObject(text);
  if (!value) return "{}";
  return /\\ud/i.test(text) ? json(value) : text;
}

/** The address plays no part: a server that moves to another port keeps its cache and its signatures. */
const sameModel = (a: Route | undefined, b: Route) =>
  a === b || (a?.provider === b.provider && a.model === b.model && a.api === b.api);

export class Projection {
  readonly #ids = new Set<string>();
  /** The calls of the last reply, until all have a result or the conversation moves on. */
  readonly #open = new Map<string, WireResult<Image>>();
  readonly #waiting = new Set<string>();
  #last: Role | undefined;

  constructor(
    private readonly route: Route,
    private readonly setup: number | undefined,
    private readonly callIds = /^[\w-]{1,40}$/,
  ) {}

  /** Adds to `settled` the messages that no later item can change. */
  add(item: Item, settled: Projected[]): void {
    const emit = (message: Projected) => {
      settled.push(message);
      this.#last = message.role;
    };
    const answered = item.type === "result" && this.#answer(item);
    if (this.#open.size && !(answered && this.#waiting.size)) {
      emit({ role: "results", results: [...this.#open.values()] });
      this.#open.clear();
      this.#waiting.clear();
    }
    if (answered) return;
    if (item.type !== "reply") {
      const { text, images } = this.#content(item);
      const from = item.type === "note" ? item.from : "the result of an earlier call";
      if (item.type !== "user") emit({ role: "user", text: note(from, text), images });
      else emit({ role: "user", text: isBlank(text) ? (images.length ? "" : "(empty)") : text, images });
      return;
    }
    const parts = this.#parts(item);
    if (!parts.some((part) => part.type === "call" || (part.type === "text" && !isBlank(part.text)))) return;
    if (!this.#last || this.#last === "assistant") emit(CONTINUE);
    emit({ role: "assistant", parts, rebound: item.setup !== this.setup });
  }

  /** What a request that ends here needs after the settled messages. */
  ending(hasAside: boolean): Projected[] {
    if (this.#open.size) return [{ role: "results", results: [...this.#open.values()] }];
    return !hasAside && (!this.#last || this.#last === "assistant") ? [CONTINUE] : [];
  }

  #content({ text, images = [] }: { text: string; images?: Image[] }): { text: string; images: Image[] } {
    const unread = images.length > 0 && quirksOf(this.route).images === false;
    return unread ? { text: `${text}\n${NO_IMAGES}`, images: [] } : { text, images };
  }

  #answer(item: Item & { type: "result" }): boolean {
    const call = this.#open.get(item.call);
    if (!call || !this.#waiting.delete(item.call)) return false;
    const { text, images } = this.#content(item);
    const failed = item.status !== "ok";
    this.#open.set(item.call, { ...call, failed, text: isBlank(text) ? "(no output)" : text, images });
    return true;
  }

  #parts(reply: Reply): WirePart[] {
    const native = sameModel(reply.route, this.route);
    const parts: WirePart[] = [];
    reply.parts.forEach((part, index) => {
      const opaque = native ? part.opaque : undefined;
      if (part.type === "call") parts.push({ ...this.#call(part, reply.seq, index, native), opaque });
      else if (part.type === "reasoning" && !native) return;
      else if (opaque !== undefined || !isBlank(part.text)) parts.push({ type: part.type, text: part.text, opaque });
    });
    return parts;
  }

  #call(part: Part & { type: "call" }, seq: number, index: number, native: boolean): WirePart {
    let id = native && part.id && this.callIds.test(part.id) ? part.id : undefined;
    // Nine letters and digits suit every provider.
    for (let n = index; !id || this.#ids.has(id); n++) {
      id = `c${seq.toString(36).padStart(5, "0")}${n.toString(36).padStart(3, "0")}`;
    }
    this.#ids.add(id);
    const name = part.name.replace(/[^\w-]/g, "_").slice(0, 64) || "unnamed";
    const call = callId(seq, index);
    this.#open.set(call, { id, name, failed: true, text: NO_RESULT, images: [] });
    this.#waiting.add(call);
    return { type: "call", id, name, args: argumentsOf(part.args) };
  }
}
