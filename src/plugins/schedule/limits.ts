// A scheduled run may do no more than the session that made it could, whatever the settings files say by then.
import { isDeepStrictEqual } from "node:util";
import { isPlanning } from "../../plugin/changes.ts";
import type { Host, Session, Settings } from "../../plugin/index.ts";
import type { Schedule } from "./store.ts";

/** Nothing that loads code is kept. That is read anew for each run, so a project's must still be trusted. */
const KEPT: (keyof Settings)[] = [
  ...(["profile", "notary", "price", "contextWindow", "systemPrompt", "appendSystemPrompt", "outputSchema"] as const),
  ...(["addDirs", "permissions", "onlyTools", "without", "labels", "maxAge", "check", "maxSteps"] as const),
  ...(["agentDepth", "maxAgents"] as const),
];

/** These add up across the layers of settings, so a later file could widen them. */
const grantsIn = ({ addDirs = [], permissions, mcpServers = {} }: Settings): string[] => [
  ...addDirs,
  ...(permissions?.allow ?? []),
  ...Object.keys(mcpServers).map((name) => `the MCP server ${name}`),
];

export async function limitsOf(host: Host): Promise<Pick<Schedule, "settings" | "grants" | "guards" | "budget">> {
  const { main, state } = host.session();
  const { sandbox = "workspace-write", allowNetwork = false } = host.settings;
  const { provider, model, baseUrl, api, effort } = await main.chosenRoute();
  const route = provider === "custom" ? { model, baseUrl, api } : { model: `${provider}/${model}` };
  const { ceiling, spent, outstanding } = state.ledger;
  return {
    settings: {
      ...Object.fromEntries(KEPT.map((key) => [key, host.settings[key]])),
      ...(host.settings.notary ? { model: host.settings.model } : { ...route, effort }),
      sandbox,
      allowNetwork,
      plan: isPlanning(state),
    } as Settings,
    grants: grantsIn(host.settings),
    guards: host.mounted().flatMap(({ name, policies, hooks }) => (policies?.length || hooks?.beforeTool ? name : [])),
    budget: ceiling === undefined ? undefined : String(ceiling - spent - outstanding),
  };
}

/** Why this session may not run the schedule, if it may not. */
export function excess({ settings, state }: Session, schedule: Schedule): string | undefined {
  const granted = grantsIn(settings).filter((grant) => !schedule.grants.includes(grant));
  if (granted.length) return `the settings now also allow ${granted.join(", ")}`;
  const missing = schedule.guards.filter((name) => !state.mounted?.plugins.includes(name));
  if (missing.length) return `the plugin ${missing.join(", ")} is not mounted`;
  return isDeepStrictEqual(settings.labels, schedule.settings.labels) ? undefined : "the setting labels has changed";
}
