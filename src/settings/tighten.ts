// The part of a project's settings that needs no trust, since it can only take something away.
import { parseDollars } from "../core/ledger.ts";
import type { Settings } from "./schema.ts";

const MODES = ["read-only", "workspace-write", "danger-full-access"];
const modeOf = ({ sandbox = "workspace-write" }: Settings) => MODES.indexOf(sandbox);

export const ceilingOf = (budget: string | number): bigint =>
  parseDollars(typeof budget === "number" ? budget.toFixed(9) : budget);

/** What `wanted` may change of `held` without trust, and the names of the settings that it may not. */
export function tighten(held: Settings, wanted: Settings): { applied: Settings; ignored: string[] } {
  const { permissions: { allow, ...rules } = {}, ...rest } = wanted;
  const { budget, maxSteps = Infinity, onlyTools = [] } = wanted;
  const isTighter: { [Name in keyof Settings]?: boolean } = {
    budget: budget !== undefined && (held.budget === undefined || ceilingOf(budget) <= ceilingOf(held.budget)),
    maxSteps: maxSteps <= (held.maxSteps ?? Infinity),
    sandbox: modeOf(wanted) <= modeOf(held),
    allowNetwork: !wanted.allowNetwork,
    plan: wanted.plan,
    onlyTools: true,
  };
  const names = Object.keys(rest) as (keyof typeof rest)[];
  const applied: Settings = Object.fromEntries(
    names.filter((name) => isTighter[name]).map((name) => [name, rest[name]]),
  );
  if (applied.onlyTools) applied.onlyTools = onlyTools.filter((name) => held.onlyTools?.includes(name) ?? true);
  if (Object.keys(rules).length) applied.permissions = rules;
  const ignored: string[] = names.filter((name) => !isTighter[name]);
  return { applied, ignored: allow?.length ? [...ignored, "permissions.allow"] : ignored };
}
