import type { Json } from "./events.ts";

/** Pico-dollars per token, which is dollars per million tokens times a million. */
export interface Rates {
  input: number;
  output: number;
  cacheRead?: number;
  cacheWrite?: number;
  cacheWriteHour?: number;
}

export interface Price extends Rates {
  /** Rates for the whole call once its input is `above` so many tokens, in rising order. */
  tiers?: (Rates & { above: number })[];
}

/** Everything about a model that shapes a request or its cost. It is recorded, so it never holds a key. */
export interface Route {
  provider: string;
  model: string;
  /** The wire protocol, which names the codec. */
  api: string;
  baseUrl: string;
  contextWindow: number;
  maxOutput?: number;
  effort?: string;
  price?: Price;
  outputSchema?: Json;
  /** How this endpoint departs from its protocol. The codecs give the flags their meaning. */
  quirks: Record<string, Json>;
  /** Advice that this model needs in its system prompt. */
  prompt?: string;
  /** Catalogue tools that this model is given up front. */
  promote?: string[];
}

/** Token counts that do not overlap: `input` leaves out cached tokens, and `output` includes reasoning. */
export interface Usage {
  input: number;
  output: number;
  cacheRead?: number;
  cacheWrite?: number;
  cacheWriteHour?: number;
  /** What the provider says that it charged, in pico-dollars. */
  billed?: string;
}

export const inputTokens = (usage: Usage): number =>
  usage.input + (usage.cacheRead ?? 0) + (usage.cacheWrite ?? 0) + (usage.cacheWriteHour ?? 0);
