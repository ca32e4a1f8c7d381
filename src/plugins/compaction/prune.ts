// The layer that needs no model: bulky results and arguments become pointers into the record.
import { bytesOf } from "../../plugin/breakdown.ts";
import { applyMask, callId, type Item, type Mask, oneLine } from "../../plugin/index.ts";
import { pointer } from "./repeats.ts";
import { clip, type Scale, tailStart } from "./scale.ts";

/** Anything smaller would save too little to be worth a pointer. */
const BULKY = 400;
/** Shares of the window: the recent steps that are left alone, and the most that their results may fill under pressure. */
export const RECENT = 0.2;
const RECENT_RESULTS = 0.25;

/** With `squeeze`, recent results that are too large are cut down too. `saves` is in tokens. */
export function planPrune(context: Item[], scale: Scale, window: number, squeeze: boolean) {
  // The model has not yet seen what came after its last reply.
  const lastReply = context.findLastIndex(({ type }) => type === "reply");
  const start = Math.max(0, Math.min(lastReply, tailStart(context, scale, window * RECENT)));
  const texts: NonNullable<Mask["texts"]> = [];
  const args: NonNullable<Mask["args"]> = [];
  for (const item of context.slice(0, start)) {
    if (item.type === "result" && bytesOf(item) > BULKY) {
      const text = `[Pruned. It began "${oneLine(item.text, 50)}". To read it: ${pointer(item.seq)}]`;
      texts.push({ seq: item.seq, text });
    }
    if (item.type === "reply") args.push(...shortArguments(item));
  }
  if (squeeze) texts.push(...cutResults(context.slice(start), (window * RECENT_RESULTS) / scale.rate));
  const mask: Mask = { reason: "prune", texts, args };
  return { mask, saves: scale.weigh(context) - scale.weigh(applyMask(context, mask, -1)) };
}

/** Arguments stay a JSON object with the same keys, since providers parse them. */
function shortArguments({ seq, parts }: Item & { type: "reply" }) {
  return parts.flatMap((part, index) => {
    if (part.type !== "call" || part.args.length <= BULKY * 2) return [];
    const short = (value: unknown) =>
      JSON.stringify(value).length > BULKY ? `[Pruned from this view after the call ran: ${pointer(seq)}]` : value;
    try {
      const fields = Object.entries(JSON.parse(part.args)).map(([key, value]) => [key, short(value)]);
      const args = JSON.stringify(Object.fromEntries(fields));
      return args.length < part.args.length - BULKY / 2 ? { call: callId(seq, index), args } : [];
    } catch {
      return []; // malformed arguments are never sent back
    }
  });
}

/** The largest give way first, until together they fit in `room` bytes. */
function cutResults(items: Item[], room: number) {
  const results = items.filter((item) => item.type === "result").filter((item) => !item.images?.length);
  const sizes = results.map(bytesOf);
  let most = room;
  while (most > BULKY && sizes.reduce((sum, size) => sum + Math.min(size, most), 0) > room) most *= 0.8;
  return results
    .filter((item) => bytesOf(item) > most + BULKY)
    .map(({ seq, text }) => ({ seq, text: clip(text, most, `[Cut to fit. To read all of it: ${pointer(seq)}]`) }));
}
