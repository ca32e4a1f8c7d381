// Estimates of how full the context window is. The ledger has bounds instead, since it may never be too low.
import type { Size } from "./events.ts";
import type { LaneState } from "./lane.ts";
import { LEAST_OUTPUT } from "./ledger.ts";
import type { Route } from "./route.ts";

export const BYTES_PER_TOKEN = 3.5;
const IMAGE_TOKENS = 1_600;
/** A gateway's tokenizer can count more than the model's own. */
const TOKENIZER_MARGIN = 1.1;

/** The provider's last count, and an estimate for what was added since. */
export function estimateTokens({ meter }: LaneState, size: Size): number {
  const text = (size.textBytes - (meter?.textBytes ?? 0)) / BYTES_PER_TOKEN;
  return Math.ceil((meter?.tokens ?? 0) + text + (size.images - (meter?.images ?? 0)) * IMAGE_TOKENS);
}

/** The output cap that fits beside the input. Undefined leaves it to the server. */
export function outputCap(lane: LaneState, route: Route, size: Size): number | undefined {
  const wanted = lane.lowerCap ?? route.maxOutput;
  if (wanted === undefined) return undefined;
  const room = route.contextWindow - estimateTokens(lane, size) * TOKENIZER_MARGIN;
  return Math.floor(Math.min(route.maxOutput ?? wanted, Math.max(LEAST_OUTPUT, Math.min(wanted, room))));
}
