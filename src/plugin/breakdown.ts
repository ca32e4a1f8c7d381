// What fills a lane's context window, by source. It is a pure function of the record.
import { BYTES_PER_TOKEN, callId, type Item, type LaneState, oneLine, type Part } from "../core/index.ts";

/** An image weighs about as much as this many bytes of text. */
export const IMAGE_BYTES = 1_600 * BYTES_PER_TOKEN;
/** A protocol wraps each message and call in about this much. */
const WRAPPING_BYTES = 60;

export interface Breakdown {
  window?: number;
  tokens: number;
  /** Largest first. */
  sources: { name: string; tokens: number }[];
  /** The masks in force, by event. */
  masks: number[];
}

const sizeOf = (value: unknown) => new TextEncoder().encode(JSON.stringify(value)).length;
const partBytes = (part: Part) =>
  (part.type === "call" ? sizeOf(part.args) + WRAPPING_BYTES : sizeOf(part.text)) + sizeOf(part.opaque ?? 0);

const weights = new WeakMap<Item, number>();

/** About what an item adds to a request. */
export function bytesOf(item: Item): number {
  const bytes =
    weights.get(item) ??
    (item.type === "reply"
      ? item.parts.reduce((sum, part) => sum + partBytes(part), WRAPPING_BYTES)
      : WRAPPING_BYTES + sizeOf(item.text) + (item.images?.length ?? 0) * IMAGE_BYTES);
  weights.set(item, bytes);
  return bytes;
}

/** An estimate, at the density of the provider's last count where there is one. */
export function breakdown({ setup, context, route, meter, masks }: LaneState): Breakdown {
  const bytes = new Map<string, number>();
  const add = (name: string, size: number) => bytes.set(name, (bytes.get(name) ?? 0) + size);
  for (const { name, text } of setup?.body.sections ?? []) add(`system: ${name}`, sizeOf(text));
  for (const tool of setup?.body.tools ?? []) add("tool declarations", sizeOf(tool));
  const tools = new Map<string, string>();
  for (const item of context) {
    if (item.type === "user") add("your messages", bytesOf(item));
    else if (item.type === "note") add(`notes: ${item.from}`, bytesOf(item));
    else if (item.type === "result") add(`results: ${tools.get(item.call) ?? "unknown"}`, bytesOf(item));
    else {
      add("replies", WRAPPING_BYTES);
      item.parts.forEach((part, index) => {
        if (part.type === "call") tools.set(callId(item.seq, index), part.name);
        add({ call: "calls", text: "replies", reasoning: "reasoning" }[part.type], partBytes(part));
      });
    }
  }
  const rate = meter?.tokens ? meter.tokens / (meter.textBytes + meter.images * IMAGE_BYTES) : 1 / BYTES_PER_TOKEN;
  const sources = [...bytes].map(([name, size]) => ({ name: oneLine(name, 40), tokens: Math.round(size * rate) }));
  sources.sort((a, b) => b.tokens - a.tokens);
  return { window: route?.contextWindow, tokens: sources.reduce((sum, { tokens }) => sum + tokens, 0), sources, masks };
}

export function formatBreakdown({ window, tokens, sources, masks }: Breakdown): string {
  if (!window) return "The context is empty.";
  const share = (part: number) => `${((part / window) * 100).toFixed(1)}%`;
  const lines = sources.map(
    (source) => `${String(source.tokens).padStart(9)} ${share(source.tokens).padStart(6)}  ${source.name}`,
  );
  if (masks.length) lines.push(`Compactions in force: ${masks.length}, the latest at event ${masks.at(-1)}.`);
  return [`About ${tokens} of ${window} tokens (${share(tokens)})`, ...lines].join("\n");
}
