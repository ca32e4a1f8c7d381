// One ceiling and one rate for all of a batch's sessions, over a ledger in a file or in PostgreSQL.
import { setTimeout as sleep } from "node:timers/promises";
import { type Allowance, type Plugin, type Route, SwornError } from "../../plugin/index.ts";

export interface Limits {
  /** In pico-dollars. */
  ceiling?: bigint;
  /** Model calls a minute. */
  rate?: number;
}

export interface BatchLedger {
  readonly limits: Limits;
  /** Books the next free moment for a call, and gives the milliseconds until then. */
  nextSlot(): Promise<number>;
  /** Less than `most` is given only when no live call could still give some back. Until then, the answer is "wait". */
  reserve(claim: string, least: bigint, most: bigint): Promise<bigint | "wait" | undefined>;
  /** Resolves when another try is worth it. */
  changed(signal: AbortSignal): Promise<unknown>;
  settle(claim: string, charge: bigint): Promise<void>;
  /** The call's outcome will never be known here, so its reserve stays spent. */
  abandon(claim: string): void;
  /** The charges, and the reserves of calls that were lost. */
  spent(): Promise<bigint>;
}

export function requirePrice({ ceiling }: Limits, { price, model }: Route): void {
  if (price || ceiling === undefined) return;
  const remedy = "Give one with --price IN,OUT, in dollars per million tokens.";
  throw new SwornError("settings", `A budget needs a price, and ${model} has none. ${remedy}`);
}

export const shareOf = (ledger: BatchLedger): Plugin => ({
  name: "batch",
  setup() {
    const open = new Set<string>();
    const allowance: Allowance = {
      async reserve(claim, least, most, signal) {
        while (!signal.aborted) {
          const wait = ledger.limits.rate ? await ledger.nextSlot() : 0;
          if (wait > 0) await sleep(wait, undefined, { signal });
          const granted = await ledger.reserve(claim, least, most);
          if (typeof granted === "bigint") open.add(claim);
          if (granted !== "wait") return granted;
          await ledger.changed(signal);
        }
        return undefined;
      },
      async settle(claim, charge) {
        await ledger.settle(claim, charge);
        open.delete(claim);
      },
    };
    return {
      provides: { allowance },
      policies: [(action) => (action.type === "request" ? requirePrice(ledger.limits, action.route) : undefined)],
      close() {
        for (const claim of open) ledger.abandon(claim);
      },
    };
  },
});
