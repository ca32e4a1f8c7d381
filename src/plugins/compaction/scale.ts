import { bytesOf, IMAGE_BYTES } from "../../plugin/breakdown.ts";
import { BYTES_PER_TOKEN, type Item, type Lane } from "../../plugin/index.ts";

/** Weighs parts of a context in tokens, at the density of the whole request. */
export interface Scale {
  tokens: number;
  /** Tokens per byte. */
  rate: number;
  weigh(items: readonly Item[]): number;
}

/** A rewrite loses the provider's count, so pass the scale from `before` it to keep what that showed. */
export async function scaleOf(lane: Lane, before?: Scale): Promise<Scale> {
  const size = await lane.measure();
  const bytes = size.textBytes + size.images * IMAGE_BYTES;
  // A token is at least a byte, whatever a server reports.
  const rate = Math.min(1, Math.max(size.tokens / bytes, before?.rate ?? 0, 0.5 / BYTES_PER_TOKEN));
  const weigh = (items: readonly Item[]) => items.reduce((sum, item) => sum + bytesOf(item), 0) * rate;
  return { tokens: Math.ceil(bytes * rate), rate, weigh };
}

/** Where the newest whole steps that fit in `tokens` start. A result is never parted from its call. */
export function tailStart(context: readonly Item[], scale: Scale, tokens: number): number {
  let start = context.length;
  for (let at = start - 1, used = 0; at >= 0; at--) {
    const item = context[at] as Item;
    used += scale.weigh([item]);
    if (used > tokens) break;
    if (item.type !== "result") start = at;
  }
  return start;
}

/** The start and end of a text, in about `bytes` bytes. */
export function clip(text: string, bytes: number, gap: string): string {
  const size = Buffer.byteLength(JSON.stringify(text));
  if (size <= bytes) return text;
  const kept = Math.floor((text.length * bytes) / size);
  const head = Math.floor(kept * 0.6);
  return `${text.slice(0, head)}\n${gap}\n${text.slice(text.length - (kept - head))}`.toWellFormed();
}
