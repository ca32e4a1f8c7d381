// What the model sees, and how a mask changes it.
import type { Image, Mask, Part, Result } from "./events.ts";
import type { Route } from "./route.ts";

/** `seq` is the event that made the item. */
export type Item = { seq: number } & (
  | { type: "user"; text: string; images?: Image[] }
  /** Words of the harness or a plugin. They never carry the user's authority. */
  | { type: "note"; from: string; text: string; images?: Image[] }
  /** `route` and `setup` are what it was made under, which decides whether its opaque parts still apply. */
  | { type: "reply"; parts: Part[]; route?: Route; setup?: number }
  | { type: "result"; call: string; status: Result["status"]; text: string; images?: Image[] }
);

/** A call is named by its place in the record, so its id is unique and stable whatever the provider sent. */
export const callId = (reply: number, part: number): string => `${reply}.${part}`;

export function applyMask(context: readonly Item[], mask: Mask, seq: number): Item[] {
  const texts = new Map(mask.texts?.map((change) => [change.seq, change.text]));
  const args = new Map(mask.args?.map((change) => [change.call, change.args]));
  const masked = context.map((item): Item => {
    if (item.type === "reply") return { ...item, parts: maskParts(item, args, mask.drop === "reasoning") };
    const text = texts.get(item.seq);
    if (text !== undefined) return { ...item, text, images: undefined };
    if (mask.drop !== "images" || !item.images?.length) return item;
    return { ...item, text: `${item.text}\n[An image was removed: the provider refused it.]`, images: undefined };
  });
  const { span } = mask;
  if (!span) return masked;
  const from = masked.findIndex((item) => item.seq === span.from);
  const to = masked.findIndex((item) => item.seq === span.to);
  if (from < 0 || to < from) return masked;
  const keep = new Set(span.keep);
  const kept = masked.slice(from, to + 1).filter((item) => keep.has(item.seq));
  return masked.toSpliced(from, to - from + 1, ...kept, { type: "note", seq, from: mask.reason, text: span.text });
}

// A dropped part is emptied in place, because call ids count parts.
function maskParts(reply: Item & { type: "reply" }, args: Map<string, string>, dropReasoning: boolean): Part[] {
  return reply.parts.map((part, index) => {
    if (part.type === "reasoning") return dropReasoning ? { type: "text", text: "" } : part;
    const kept = dropReasoning ? { ...part, opaque: undefined } : part;
    return kept.type === "call" ? { ...kept, args: args.get(callId(reply.seq, index)) ?? kept.args } : kept;
  });
}
