// What a record's model calls cost. Only a reply to a request of this record counts, so copied history costs nothing.
import { apply, type Entry, emptyState, formatDollars, inputTokens, isKind } from "../core/index.ts";

export interface Spend {
  calls: number;
  /** All input tokens, of which `cached` were read from the provider's cache. */
  input: number;
  cached: number;
  output: number;
  /** Pico-dollars. `assumed` is the part that is whole reserves, for calls that reported no usage. */
  cost: bigint;
  assumed: bigint;
  /** Calls whose cost is unknown. */
  unpriced: number;
}

export type Charge = Spend & { time: number; model: string };

export function chargesIn(events: Iterable<Entry>): Charge[] {
  const state = emptyState();
  const charges: Charge[] = [];
  for (const entry of events) {
    const { pending, route } = state.lanes.get(entry.lane) ?? {};
    const { spent, assumed, unpriced } = state.ledger;
    apply(state, entry);
    if (!pending || (entry.kind !== "reply" && entry.kind !== "failure")) continue;
    const usage = isKind(entry, "reply") || isKind(entry, "failure") ? entry.body.usage : undefined;
    charges.push({
      time: entry.time,
      model: route ? `${route.provider}/${route.model}` : "unknown",
      calls: 1,
      input: usage ? inputTokens(usage) : 0,
      cached: usage?.cacheRead ?? 0,
      output: usage?.output ?? 0,
      cost: state.ledger.spent - spent,
      assumed: state.ledger.assumed - assumed,
      unpriced: state.ledger.unpriced - unpriced,
    });
  }
  return charges;
}

export function totalsBy<T extends Spend>(charges: Iterable<T>, keyOf: (charge: T) => string): Map<string, Spend> {
  const totals = new Map<string, Spend>();
  for (const charge of charges) {
    const key = keyOf(charge);
    const sum = totals.get(key) ?? { calls: 0, input: 0, cached: 0, output: 0, cost: 0n, assumed: 0n, unpriced: 0 };
    for (const field of ["calls", "input", "cached", "output", "unpriced"] as const) sum[field] += charge[field];
    for (const field of ["cost", "assumed"] as const) sum[field] += charge[field];
    totals.set(key, sum);
  }
  return totals;
}

/** An unknown cost is never shown as zero. */
export function formatCost({ cost, assumed, unpriced }: Pick<Spend, "cost" | "assumed" | "unpriced">): string {
  if (unpriced && !cost) return "unknown (no price)";
  const notes = [assumed && `${formatDollars(assumed)} assumed`, unpriced && `and ${unpriced} with no price`];
  return notes.some(Boolean) ? `${formatDollars(cost)} (${notes.filter(Boolean).join(", ")})` : formatDollars(cost);
}
