import type { Lane, Route, Settings } from "../../plugin/index.ts";

declare module "../../core/events.ts" {
  interface Bodies {
    /** The provider refused a request that fitted the `stated` window, so the real one is taken to be `tokens`. */
    "compaction.window": { model: string; stated: number; tokens: number };
    /** The user reversed a mask, so the next one waits until there is no other way. */
    "compaction.hold": Record<string, never>;
  }
}

/** The sizes, in tokens, at which each layer starts. */
export interface Limits {
  window: number;
  prune: number;
  summary: number;
}

/** A small window starts its summary sooner, to leave this much room to write it in. */
const SUMMARY_ROOM = 4_000;

export function limitsOf({ state }: Lane, { autoCompact = true }: Settings = {}): Limits {
  const window = (state.route as Route).contextWindow;
  const held = (state.latest["compaction.hold"]?.seq ?? -1) > (state.masks.at(-1) ?? -1);
  if (held || !autoCompact) return { window, prune: window * 0.95, summary: window * 0.95 };
  const summary = Math.max(window * 0.7, Math.min(window * 0.85, window - SUMMARY_ROOM));
  return { window, prune: window * 0.6, summary };
}
