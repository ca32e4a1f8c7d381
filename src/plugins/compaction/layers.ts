// Chooses the cheapest layer that makes enough room. Every mask breaks the provider's cache, so each must earn that.
import type { End, Lane, Route } from "../../plugin/index.ts";
import type { Limits } from "./limits.ts";
import { planPrune } from "./prune.ts";
import { type Scale, scaleOf } from "./scale.ts";
import { askForSummary, outline, type Plan, planSummary, roomToWrite, summaryMask } from "./summary.ts";

/** Shares of the window: the least that a mask must save, and how empty a prune must leave it to spare a summary. */
const WORTHWHILE = 0.15;
const ROOMY = 0.6;
const SMALLEST_WINDOW = 4_096;
/** What a summary's note takes with nothing in it. */
export const EMPTY_NOTE_TOKENS = 200;

export async function makeRoom(lane: Lane, limits: Limits): Promise<End | undefined> {
  const scale = await reduce(lane, await scaleOf(lane), limits);
  if (scale.tokens <= limits.window || lane.signal.aborted) return undefined;
  const message = [
    `The request needs about ${scale.tokens} tokens, and the window holds ${limits.window}. What is left is the system`,
    "prompt and your own words, which are never shortened. Put long text in a file and name the file, or choose a",
    "larger window with --model or --context-window.",
  ];
  return { reason: "failed", message: message.join(" ") };
}

async function reduce(lane: Lane, before: Scale, { window, summary }: Limits): Promise<Scale> {
  let scale = before;
  const isFull = scale.tokens >= summary;
  const cramped = isFull && !roomToWrite(scale, window);
  const { mask, saves } = planPrune(lane.state.context, scale, window, cramped);
  const enough = isFull ? scale.tokens - saves <= window * ROOMY : saves >= window * WORTHWHILE;
  // Short of that, a summary comes first if it can, while the cache is still warm.
  if (saves > 0 && (enough || (cramped && (saves >= window * 0.05 || scale.tokens > window)))) {
    lane.append({ kind: "mask", body: mask });
    scale = await scaleOf(lane, scale);
  }
  if (!isFull || enough) return scale;

  const plan = planSummary(lane, scale, window);
  const mustShrink = scale.tokens > window * 0.92;
  if (plan.frees < (mustShrink ? EMPTY_NOTE_TOKENS * 2 : window * WORTHWHILE)) return scale;
  const { text, later } = await askForSummary(lane, plan, scale, window);
  if (lane.signal.aborted || (later && !mustShrink)) return scale;
  return summarise(lane, plan, scale, text);
}

/** With no `text` from the model, an outline stands in. */
export function summarise(lane: Lane, plan: Plan, scale: Scale, text: string | undefined): Promise<Scale> {
  lane.append({ kind: "mask", body: summaryMask(plan, text ?? outline(lane, plan, scale)) });
  if (plan.dropped.length) {
    const what = `Your messages no longer all fit in the window, so ${plan.dropped.length} of the older ones left it.`;
    lane.session.notice(`${what} The model can reread them. Put lasting rules in AGENTS.md.`);
  }
  return scaleOf(lane, scale);
}

/** The provider has refused what seemed to fit, so aim well below that size, whatever the window is said to be. */
export async function afterOverflow(lane: Lane): Promise<void> {
  const scale = await scaleOf(lane);
  const window = Math.min(scale.tokens, learnWindow(lane, scale.tokens));
  const masks = lane.state.masks.length;
  await reduce(lane, scale, { window, prune: 0, summary: 0 });
  if (lane.state.masks.length > masks || lane.signal.aborted) return;
  if (lane.state.context.some((item) => item.type !== "reply" && item.images?.length)) {
    lane.append({ kind: "mask", body: { reason: "overflow", drop: "images" } });
    return;
  }
  // Text such as digits takes several times the tokens that the scale allows for, so results give way further.
  for (let room = window / 2; room >= 1; room /= 2) {
    const { mask, saves } = planPrune(lane.state.context, scale, room, true);
    if (saves > 0) return void lane.append({ kind: "mask", body: mask });
  }
}

function learnWindow(lane: Lane, refused: number): number {
  const { model, contextWindow } = lane.state.route as Route;
  const { message = "", status } = lane.state.turn?.failure ?? {};
  if (status === 413) return contextWindow; // a limit on bytes says nothing about tokens
  const [, named] =
    /(?:maximum|limit|context (?:length|size|window)|>)\D{0,40}(\d{4,})/i.exec(message.replaceAll(",", "")) ?? [];
  const tokens = named ? Number(named) : Math.max(SMALLEST_WINDOW, Math.floor(refused * 0.9));
  if (tokens >= contextWindow || tokens < 1_000) return contextWindow;
  const earlier = lane.state.latest["compaction.window"]?.body;
  const stated = earlier?.model === model && earlier.tokens === contextWindow ? earlier.stated : contextWindow;
  lane.append({ kind: "compaction.window", body: { model, stated, tokens } });
  lane.session.notice(`${model} refused a request of this size, so its window is taken to be ${tokens} tokens.`);
  return tokens;
}
