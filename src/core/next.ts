import type { End, Failure, FailureCode, Mask } from "./events.ts";
import type { LaneState, Turn } from "./lane.ts";

export type Step =
  | { do: "wait" }
  | { do: "admit"; messages: number[] }
  /** `note` is told to the model first. */
  | { do: "request"; delayMs?: number; note?: string }
  | { do: "call" }
  /** Asks the compactor for room, after the provider refused the request's size. */
  | { do: "shrink" }
  | { do: "mask"; mask: Mask }
  | ({ do: "end" } & End);

const MAX_ATTEMPTS = 8;
const FIRST_BACKOFF_MS = 500;
const MAX_BACKOFF_MS = 30_000;
/** A longer `Retry-After` ends the turn, since the user is better served by knowing than by waiting. */
const MAX_WAIT_MS = 300_000;
const WARN_AFTER_REPEATS = 3;
const STOP_AFTER_REPEATS = 8;
const TRANSIENT: FailureCode[] = ["rate_limited", "server", "network", "timeout", "incomplete"];

/** What a lane does next. It reads nothing but the record, so it gives the same step after a crash. */
export function next(lane: LaneState): Step {
  const { turn, inbox } = lane;
  const steering = inbox.filter(({ mode }) => mode === "steer").map(({ seq }) => seq);
  if (!turn) {
    const [first] = inbox;
    return first ? { do: "admit", messages: first.mode === "queue" ? [first.seq] : steering } : { do: "wait" };
  }
  if (lane.calls.length) return { do: "call" };
  if (steering.length) return { do: "admit", messages: steering };
  if (turn.failure) return afterFailure(turn.failure, turn.failures);
  if (!turn.needsReply) return afterAnswer(turn);
  if (turn.repeats >= STOP_AFTER_REPEATS) {
    return {
      do: "end",
      reason: "stuck",
      message: `The model repeated itself for ${turn.repeats} steps with no change.`,
    };
  }
  if (turn.repeats !== WARN_AFTER_REPEATS) return { do: "request" };
  return { do: "request", note: "Your last calls repeated earlier ones with the same results. Change your approach." };
}

function afterAnswer({ reply }: Turn): Step {
  if (reply?.stop === "length") return { do: "end", reason: "cut_off", message: "The answer hit the output limit." };
  if (reply?.stop === "refused") return { do: "end", reason: "refused", message: "The model refused to answer." };
  return { do: "end", reason: "done" };
}

function afterFailure({ code, message, retryAfterMs }: Failure, failures: number): Step {
  if (code === "interrupted") return { do: "request" };
  if (code === "cancelled") return { do: "end", reason: "cancelled" };
  if (code === "budget") return { do: "end", reason: "budget", message };
  if (failures >= MAX_ATTEMPTS) return { do: "end", reason: "failed", message: `${message} (${failures} attempts)` };
  if (code === "overflow") return { do: "shrink" };
  if (code === "output_limit") return { do: "request" };
  if (code === "image_refused") return { do: "mask", mask: { reason: code, drop: "images" } };
  if (code === "reasoning_refused") return { do: "mask", mask: { reason: code, drop: "reasoning" } };
  if (!TRANSIENT.includes(code)) return { do: "end", reason: "failed", message };
  if (retryAfterMs && retryAfterMs > MAX_WAIT_MS) {
    const minutes = Math.ceil(retryAfterMs / 60_000);
    return { do: "end", reason: "failed", message: `${message} The provider asks for a wait of ${minutes} minutes.` };
  }
  const backoff = Math.min(FIRST_BACKOFF_MS * 2 ** (failures - 1), MAX_BACKOFF_MS);
  return { do: "request", delayMs: Math.max(backoff, retryAfterMs ?? 0) };
}
