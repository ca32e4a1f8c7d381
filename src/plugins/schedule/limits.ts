// A scheduled run may do no more than the session that made it could, whatever the settings files say by then.
import { isDeepStrictEqual } from "node:util";
import { isPlanning } from "../../plugin/changes.ts";
import type { Host, Session, Settings } from "../../plugin/index.ts";
import type { Schedule } from "./store.ts";

/** A list or table adds up across the layers of settings, so a later file could widen these. */
const grants = ({ addDirs = [], permissions }: Settings) => [...addDirs, ...(permissions?.allow ?? [])];

export async function limitsOf(host: Host): Promise<Pick<Schedule, "settings" | "guards" | "budget">> {
  const { main, state } = host.session();
  const { sandbox = "workspace-write", allowNetwork = false, notary } = host.settings;
  const settings: Settings = { ...host.settings, sandbox, allowNetwork, plan: isPlanning(state) };
  const { provider, model, baseUrl, api, effort } = await main.chosenRoute();
  const own = provider === "custom" ? { model, baseUrl, api } : { model: `${provider}/${model}`, baseUrl: undefined };
  if (!notary) Object.assign(settings, own, { effort });
  const { ceiling, spent, outstanding } = state.ledger;
  return {
    settings: { ...settings, budget: undefined },
    guards: host.mounted().flatMap(({ name, policies, hooks }) => (policies?.length || hooks?.beforeTool ? name : [])),
    budget: ceiling === undefined ? undefined : String(ceiling - spent - outstanding),
  };
}

/** Why this session may not run the schedule, if it may not. */
export function excess({ settings, state }: Session, schedule: Schedule): string | undefined {
  const granted = grants(settings).filter((grant) => !grants(schedule.settings).includes(grant));
  if (granted.length) return `the settings now also allow ${granted.join(", ")}`;
  const missing = schedule.guards.filter((name) => !state.mounted?.plugins.includes(name));
  if (missing.length) return `the plugin ${missing.join(", ")} is not mounted`;
  const changed = (["labels", "mcpServers"] as const).find(
    (key) => !isDeepStrictEqual(settings[key], schedule.settings[key]),
  );
  return changed && `the setting ${changed} has changed`;
}
