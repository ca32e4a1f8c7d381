// The isolate answers each message with one step, and does nothing in between. The same messages give the same steps.
import type { Json, Result } from "../../plugin/index.ts";

export const MAX_CALLS = 10_000;
export const MEMORY_MB = 256;

export interface Opening {
  script: string;
  seed: number;
  now: number;
}

/** The result of the script's call number `n`. */
export interface Delivery {
  n: number;
  status: Result["status"];
  text: string;
}

export interface InnerCall {
  n: number;
  tool: string;
  args: Json;
}

export interface Step {
  calls: InnerCall[];
  log: string;
  end?: { ok: boolean; text: string };
}
