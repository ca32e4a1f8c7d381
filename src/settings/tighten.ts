// The part of a project's settings that needs no trust, since it can only take something away.
import { parseDollars } from "../core/ledger.ts";
import type { Settings } from "./schema.ts";

const MODES = ["read-only", "workspace-write", "danger-full-access"];
const modeOf = ({ sandbox = "workspace-write" }: Settings) => MODES.indexOf(sandbox);

/** For settings that hold several things, whether one of them only tightens. */
const PARTS: Record<string, (key: string, held: object) => boolean> = {
  permissions: (key) => key === "deny" || key === "ask",
  labels: (key) => ["paths", "tools", "servers"].includes(key),
  // The strictest pattern that matches wins, so a new one cannot loosen.
  maxAge: (key, held) => !(key in held),
};

/** What `wanted` may change of `held` without trust, and the names of the settings that it may not. */
export function tighten(held: Settings, wanted: Settings): { applied: Settings; ignored: string[] } {
  const { budget, maxSteps = Infinity, onlyTools } = wanted;
  const isTighter: Record<string, boolean | undefined> = {
    budget: budget !== undefined && (held.budget === undefined || parseDollars(budget) <= parseDollars(held.budget)),
    maxSteps: maxSteps <= (held.maxSteps ?? Infinity),
    sandbox: modeOf(wanted) <= modeOf(held),
    allowNetwork: !wanted.allowNetwork,
    plan: wanted.plan,
  };
  const applied: Record<string, unknown> = {};
  const ignored: string[] = [];
  for (const [name, value] of Object.entries(wanted)) {
    const tightens = PARTS[name];
    if (tightens) {
      const before = (held[name as keyof Settings] ?? {}) as object;
      const parts = Object.entries(value);
      const kept = parts.filter(([key]) => tightens(key, before));
      if (kept.length) applied[name] = Object.fromEntries(kept);
      ignored.push(...parts.flatMap(([key]) => (tightens(key, before) ? [] : `${name}.${key}`)));
    } else if (name === "onlyTools")
      applied[name] = onlyTools?.filter((tool) => held.onlyTools?.includes(tool) ?? true);
    else if (isTighter[name]) applied[name] = value;
    else ignored.push(name);
  }
  return { applied, ignored };
}
