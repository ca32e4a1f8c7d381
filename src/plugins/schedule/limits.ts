// A scheduled run may do no more than the session that made it could, whatever the settings files say by then.
import { isDeepStrictEqual } from "node:util";
import { isPlanning } from "../../plugin/changes.ts";
import type { Host, Session, Settings } from "../../plugin/index.ts";
import { notaryOf } from "../../plugin/notary.ts";
import type { Schedule } from "./store.ts";

/** Nothing that loads code is kept. That is read anew for each run, so a project's must still be trusted. */
const KEPT: (keyof Settings)[] = [
  ...(["profile", "price", "contextWindow", "systemPrompt", "appendSystemPrompt", "outputSchema"] as const),
  ...(["addDirs", "permissions", "onlyTools", "without", "labels", "maxAge", "check", "maxSteps"] as const),
  ...(["agentDepth", "maxAgents", "workflowSeconds", "privateHosts", "workspace", "mounts"] as const),
];

/** A change to one of these cannot be told to be harmless. */
const FIXED = ["labels", "workspace", "mounts"] as const;

/** These add up across the layers of settings, so a later file could widen them. */
const grantsIn = ({ addDirs = [], permissions, mcpServers = {}, privateHosts = [] }: Settings): string[] => [
  ...addDirs,
  ...privateHosts,
  ...(permissions?.allow ?? []),
  ...Object.keys(mcpServers).map((name) => `the MCP server ${name}`),
];

/** The hooks that can refuse a prompt, a call or an answer. */
const hooksIn = ({ hooks = [] }: Settings): string[] =>
  hooks.flatMap(({ on, tools = ["*"], command }) =>
    /^(input|before)/.test(on) ? `the ${on} hook on ${tools.join(" ")} (${command})` : [],
  );

export async function limitsOf(host: Host): Promise<Pick<Schedule, "settings" | "grants" | "guards">> {
  const { main, state } = host.session();
  const { sandbox = "workspace-write", allowNetwork = false } = host.settings;
  const { provider, model, baseUrl, api, effort } = await main.chosenRoute();
  const route = provider === "custom" ? { model, baseUrl, api } : { model: `${provider}/${model}` };
  const notary = notaryOf(host);
  const guarding = host.mounted().filter(({ policies, hooks }) => policies?.length || hooks?.beforeTool);
  return {
    settings: {
      ...Object.fromEntries(KEPT.map((key) => [key, host.settings[key]])),
      ...(notary ? { notary, model: host.settings.model } : route),
      effort,
      sandbox,
      allowNetwork,
      plan: isPlanning(state),
    } as Settings,
    grants: grantsIn(host.settings),
    guards: [...guarding.map(({ name }) => `the plugin ${name}`), ...hooksIn(host.settings)],
  };
}

/** Why this session may not run the schedule, if it may not. */
export function excess({ settings, state }: Session, schedule: Schedule): string | undefined {
  const granted = grantsIn(settings).filter((grant) => !schedule.grants.includes(grant));
  if (granted.length) return `the settings now also allow ${granted.join(", ")}`;
  const present = [...(state.mounted?.plugins ?? []).map((name) => `the plugin ${name}`), ...hooksIn(settings)];
  const missing = schedule.guards.find((guard) => !present.includes(guard));
  if (missing) return `${missing} is gone`;
  const changed = FIXED.find((key) => !isDeepStrictEqual(settings[key], schedule.settings[key]));
  return changed && `the setting ${changed} has changed`;
}
