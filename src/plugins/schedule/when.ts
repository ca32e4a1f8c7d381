import { Cron } from "croner";
import { messageOf, SwornError } from "../../plugin/index.ts";

export interface When {
  first: number;
  /** The zone is the maker's, so that a runner with another keeps the same hours. */
  cron?: { pattern: string; timezone: string };
}

const UNIT_MS: Record<string, number> = { s: 1000, m: 60_000, h: 3_600_000, d: 86_400_000, w: 604_800_000 };
const DELAY = /^(?:in\s+)?(\d{1,6}(?:\.\d+)?)\s*(s|secs?|seconds?|m|mins?|minutes?|h|hours?|d|days?|w|weeks?)$/i;
export const FORMS = 'a delay ("in 30m"), a time ("2030-01-31 09:00") or five cron fields ("0 9 * * 1-5")';

const following = (pattern: string, timezone: string, after: number) =>
  new Cron(pattern, { timezone, mode: "5-part" }).nextRun(new Date(after))?.getTime();

const asIso = (time: string) =>
  time.replace(/^.{10}$/, "$& 0:00").replace(/[ T](\d\d?):/, (_, hour) => `T${hour.padStart(2, "0")}:`);

export function parseWhen(given: string, now: number): When {
  const text = given.trim().replace(/^(["'])(.*)\1$/, "$2");
  const [, amount, unit = ""] = DELAY.exec(text) ?? [];
  if (amount) return { first: now + Math.round(Number(amount) * (UNIT_MS[unit.charAt(0).toLowerCase()] as number)) };
  const { timeZone: timezone } = Intl.DateTimeFormat().resolvedOptions();
  const isTime = /^\d{4}-\d\d-\d\d/.test(text);
  let first: number | undefined;
  try {
    first = following(isTime ? asIso(text) : text, timezone, now);
  } catch (error) {
    const detail = text.split(/\s+/).length === 5 ? ` (${messageOf(error)})` : "";
    throw new SwornError("usage", `"${text}" cannot be scheduled. Give ${FORMS}.${detail}`);
  }
  if (!first) throw new SwornError("usage", `"${text}" names no time in the future.`);
  return isTime ? { first } : { first, cron: { pattern: text, timezone } };
}

/** Counted from the last run and not from its due time, so that all the times that were missed make one run. */
export const nextTime = ({ first, cron }: When, lastRun: number | undefined): number | undefined =>
  lastRun === undefined ? first : cron && following(cron.pattern, cron.timezone, lastRun);
