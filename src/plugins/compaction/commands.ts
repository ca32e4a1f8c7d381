// Each change waits for its place between steps, so it never races with the loop or with a message.
import { breakdown, formatBreakdown } from "../../plugin/breakdown.ts";
import { type Lane, SwornError } from "../../plugin/index.ts";
import { EMPTY_NOTE_TOKENS, summarise } from "./layers.ts";
import { limitsOf } from "./limits.ts";
import { scaleOf } from "./scale.ts";
import { askForSummary, planSummary } from "./summary.ts";

const NOTHING = "There is too little to compact.";

export function compact(lane: Lane, focus: string): Promise<string> {
  return lane.between(async () => {
    if (!lane.state.context.length) return NOTHING;
    const before = await scaleOf(lane);
    const { window } = limitsOf(lane);
    // The user wants room now, so only a fifth of what there is stays.
    const plan = planSummary(lane, before, window, (Math.min(window, before.weigh(lane.state.context)) * 0.2) / window);
    // A reply whose calls are still open must stay, to meet its results.
    const open = lane.state.calls.length > 0 && plan.span.length === lane.state.context.length;
    if (open) throw new SwornError("usage", "The agent is in the middle of a step. Compact when it has ended.");
    if (plan.frees < EMPTY_NOTE_TOKENS * 2) return NOTHING;
    const kept = await lane.session.mask(focus);
    const { text } = await askForSummary(lane, plan, before, window, kept);
    if (lane.signal.aborted) return "Cancelled. The context is as it was.";
    const after = await summarise(lane, plan, before, text);
    const how = text ? "" : " The model gave no usable summary, so an outline of the steps stands in.";
    return `Compacted from about ${before.tokens} to ${after.tokens} tokens.${how} /uncompact reverses it.`;
  });
}

export function uncompact(lane: Lane, args: string): Promise<string> {
  return lane.between(async () => {
    const { masks } = lane.state;
    if (!masks.length) return "Nothing is compacted.";
    const at = args ? masks.indexOf(Number(args)) : masks.length - 1;
    if (at < 0) {
      throw new SwornError("usage", `"${args}" is not a compaction. The latest are ${masks.slice(-10).join(", ")}.`);
    }
    // Later masks were made on top of it, so they go with it.
    const reversed = masks.slice(at).reverse();
    for (const mask of reversed) lane.append({ kind: "unmask", body: { mask } });
    lane.append({ kind: "compaction.hold", body: {} });
    const { tokens } = await lane.measure();
    const { window, summary } = limitsOf(lane);
    const warning =
      tokens < summary ? "" : " That is too full to send, so choose a larger model or it is compacted again.";
    return `Reversed event ${reversed.join(", ")}. The context is about ${tokens} of ${window} tokens.${warning}`;
  });
}

export async function showContext(lane: Lane): Promise<string> {
  if (!lane.busy) await lane.between(() => lane.measure()); // so that a new session has its system prompt
  return formatBreakdown(breakdown(lane.state));
}
