// Money is whole pico-dollars: a bigint in memory, and a decimal string in the record.
import { SwornError } from "./errors.ts";
import type { Size } from "./events.ts";
import { inputTokens, type Price, type Rates, type Usage } from "./route.ts";

const PICO = 10n ** 12n;
/** Above the charge of any provider that we know for an image of the largest size that is sent. */
const IMAGE_TOKEN_BOUND = 6_000;
/** Providers wrap messages and tools in a template of their own. */
const TEMPLATE_TOKEN_BOUND = 1_000;
/** Below this, a reply would be cut off before it was of use. */
export const LEAST_OUTPUT = 256;
/** The cap for a model that states none. */
export const USUAL_OUTPUT = 16_384;

export function parseDollars(amount: string | number): bigint {
  const text = typeof amount === "number" ? amount.toFixed(9) : amount;
  const [, whole, fraction = ""] = /^\$?(?=\.?\d)(\d*)(?:\.(\d{0,12}))?$/.exec(text.trim()) ?? [];
  if (whole === undefined)
    throw new SwornError("usage", `"${text}" is not an amount of dollars. Write it as 2 or 0.50.`);
  return BigInt(whole + fraction.padEnd(12, "0"));
}

export function formatDollars(amount: bigint): string {
  const dollars = Number(amount) / Number(PICO);
  return `$${dollars.toFixed(dollars === 0 || dollars >= 1 ? 2 : 4)}`;
}

/** The last count that the provider reported, and the request that it was for. */
export interface Meter extends Size {
  tokens: number;
  output: number;
}

/** A token is at least a byte. Pass `meter` only if the request extends the one that it measured. */
export function boundInput(size: Size, meter: Meter | undefined): number {
  const counted = meter ? meter.tokens + meter.output : TEMPLATE_TOKEN_BOUND;
  const added = Math.max(0, size.textBytes - (meter?.textBytes ?? 0));
  return counted + added + Math.max(0, size.images - (meter?.images ?? 0)) * IMAGE_TOKEN_BOUND;
}

const ratesUpTo = (price: Price, input: number): Rates[] => [
  price,
  ...(price.tiers ?? []).filter((t) => input > t.above),
];
const times = (tokens: number | undefined, rate: number) => BigInt(tokens ?? 0) * BigInt(rate);

export function costOf(usage: Usage, price: Price): bigint {
  if (usage.billed !== undefined) return BigInt(usage.billed);
  const rates = ratesUpTo(price, inputTokens(usage)).at(-1) ?? price;
  return (
    times(usage.input, rates.input) +
    times(usage.output, rates.output) +
    times(usage.cacheRead, rates.cacheRead ?? rates.input) +
    times(usage.cacheWrite, rates.cacheWrite ?? rates.input) +
    times(usage.cacheWriteHour, rates.cacheWriteHour ?? rates.cacheWrite ?? rates.input)
  );
}

/** The most that a call can cost, at the highest rates that can apply. */
export function reserveFor(price: Price, input: number, output: number): bigint {
  const rates = ratesUpTo(price, input);
  const inputRate = Math.max(...rates.flatMap((r) => [r.input, r.cacheWrite ?? 0, r.cacheWriteHour ?? 0]));
  return times(input, inputRate) + times(output, Math.max(...rates.map((r) => r.output)));
}

/** The largest output cap, up to `wanted`, whose reserve fits in `room`. */
export function affordableOutput(price: Price, input: number, wanted: number, room: bigint): number | undefined {
  if (reserveFor(price, input, wanted) <= room) return wanted;
  const fixed = reserveFor(price, input, 0);
  if (fixed > room) return undefined;
  const output = Number((room - fixed) / (reserveFor(price, input, 1) - fixed));
  return output >= LEAST_OUTPUT ? output : undefined;
}

export interface Outcome {
  accepted: boolean;
  usage?: Usage;
}

/** A refused call costs nothing, and an accepted one with no count costs its whole reserve. */
export function chargeFor(outcome: Outcome, price: Price, reserve: bigint): bigint {
  if (outcome.usage) return costOf(outcome.usage, price);
  return outcome.accepted ? reserve : 0n;
}

export interface Ledger {
  ceiling?: bigint;
  spent: bigint;
  /** The part of `spent` that is reserves, because no count came. */
  assumed: bigint;
  outstanding: bigint;
  /** Calls whose cost is unknown, because their route has no price. */
  unpriced: number;
}

export const emptyLedger = (): Ledger => ({ spent: 0n, assumed: 0n, outstanding: 0n, unpriced: 0 });

export function settle(ledger: Ledger, outcome: Outcome, price: Price | undefined, reserve: bigint): bigint {
  const charge = price ? chargeFor(outcome, price, reserve) : BigInt(outcome.usage?.billed ?? 0);
  if (!price && outcome.accepted && outcome.usage?.billed === undefined) ledger.unpriced++;
  if (!outcome.usage) ledger.assumed += charge;
  ledger.outstanding -= reserve;
  ledger.spent += charge;
  return charge;
}
