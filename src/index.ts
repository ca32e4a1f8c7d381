// The SDK.

import { type Callbacks, pluginsFor } from "./profiles/callbacks.ts";
import { Agent, type AgentParts } from "./sdk/agent.ts";
import { checkSettings } from "./settings/read.ts";
import type { Settings } from "./settings/schema.ts";

export * as z from "zod";
export * from "./plugin/index.ts";
export { postgresStore } from "./plugins/postgres/index.ts";
export { workspace as localWorkspace } from "./plugins/workspace/index.ts";
export * from "./plugins/workspace-composite/index.ts";
export * from "./plugins/workspace-e2b/index.ts";
export * from "./plugins/workspace-memory/index.ts";
export * from "./plugins/workspace-ssh/index.ts";
export type { Callbacks } from "./profiles/callbacks.ts";
export type { Agent, AgentParts, StartOptions } from "./sdk/agent.ts";
export * from "./sdk/fork.ts";
export * from "./sdk/import/index.ts";
export type { RunOptions, RunResult, RunUpdate } from "./sdk/run.ts";
export * from "./sdk/search.ts";
export * from "./sdk/sessions.ts";

/** Any setting may be given here, and wins over the settings files. */
export type AgentOptions = Settings & AgentParts & Callbacks;

export function createAgent(options: AgentOptions = {}): Agent {
  const { cwd, env, tools, plugins: own = [], interactive, approve, ask, ...settings } = options;
  const plugins = [...own, ...pluginsFor({ approve, ask })];
  const given = Object.fromEntries(Object.entries(settings).filter(([, value]) => value !== undefined));
  return new Agent(checkSettings(given, "the options of createAgent"), { cwd, env, tools, plugins, interactive });
}
