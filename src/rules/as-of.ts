// How old a conversation's inputs are. The runtime and the verifier share this fold.
import { type AsOf, type Entry, isKind } from "../core/events.ts";
import { isAt, placesOf } from "./flows.ts";
import { fitsPattern } from "./wildcard.ts";

/** Ages such as `7d`, by path or URL. */
export type MaxAge = Record<string, string>;

const UNIT_MS = { s: 1e3, m: 6e4, h: 36e5, d: 864e5, w: 6048e5 };
/** How far two honest clocks may differ. */
export const SKEW_MS = 5 * 60_000;

export interface Input extends AsOf {
  event: number;
  seen: number;
}

/** A date that lies after the moment of reading says nothing. */
export const dateOf = ({ date, seen }: Pick<Input, "date" | "seen">): number | undefined =>
  date !== undefined && date >= 0 && date <= seen + SKEW_MS ? date : undefined;

/** What an event shows the model. A result with no stamp is an input of unknown age. */
export function inputsOf(entry: Entry): Input[] {
  const at = { event: entry.seq, seen: entry.time };
  const stamped = (stamps: AsOf[] = []) =>
    stamps.map(({ source, version, date }) => ({ source, version, date, ...at }));
  if (isKind(entry, "message") || isKind(entry, "note")) return stamped(entry.body.asOf);
  if (entry.kind !== "result") return [];
  if (entry.body && ["denied", "not_started"].includes(entry.body.status)) return [];
  return entry.body?.asOf?.length ? stamped(entry.body.asOf) : [{ source: "", ...at }];
}

/** Returns the function that gives the strictest limit on a source, if it has one. */
export function limitsOf(maxAge: MaxAge, root: string): (source: string) => { age: string; ms: number } | undefined {
  const limits = Object.entries(maxAge).map(([pattern, age]) => {
    const places = pattern.includes("://") ? [] : placesOf({ paths: { [pattern]: [] } }, root);
    const covers = (source: string) =>
      source.startsWith("/") ? places.some((place) => isAt(place, source)) : !!source && fitsPattern(pattern, source);
    return { age, ms: Number.parseInt(age, 10) * UNIT_MS[age.slice(-1) as keyof typeof UNIT_MS], covers };
  });
  limits.sort((a, b) => a.ms - b.ms);
  return (source) => limits.find(({ covers }) => covers(source));
}

export const formatDate = (date: number): string => new Date(date).toISOString().replace(/\.\d+Z$/, "Z");

/** Why an input may not be used at this time, if it may not. */
export function staleness(input: Omit<Input, "event">, limitOf: ReturnType<typeof limitsOf>, now: number) {
  const [limit, date] = [limitOf(input.source), dateOf(input)];
  if (!limit || (date !== undefined && now - date <= limit.ms)) return undefined;
  const age = date === undefined ? "has no known date" : `is from ${formatDate(date)}`;
  return `${input.source} ${age}, and its maximum age is ${limit.age}.`;
}

/** What a branch holds. A later version of a source takes the place of an earlier one in `limited`, and only there. */
export interface Ages {
  oldest?: Input;
  undated: number;
  limited: readonly Input[];
}

export const NO_AGES: Ages = { undated: 0, limited: [] };

/** It never changes `ages`, so branches can share it. */
export function withInput(ages: Ages, input: Input, limitOf: ReturnType<typeof limitsOf>): Ages {
  const date = dateOf(input);
  const others = () => ages.limited.filter(({ source }) => source !== input.source);
  return {
    oldest: date !== undefined && date < (ages.oldest?.date ?? Infinity) ? input : ages.oldest,
    undated: ages.undated + Number(date === undefined),
    limited: limitOf(input.source) ? [...others(), input] : ages.limited,
  };
}

export function describeAges({ oldest, undated }: Ages): string {
  const dated = oldest && `${formatDate(oldest.date as number)} (${oldest.source}, event ${oldest.event})`;
  if (!undated) return dated ? `As of ${dated}.` : "No input was read.";
  const unknown = `As of an unknown time: ${undated === 1 ? "1 input has" : `${undated} inputs have`} no date.`;
  return dated ? `${unknown} The oldest that has one is from ${dated}.` : unknown;
}
