// The SDK.
import { Agent, type AgentParts } from "./sdk/agent.ts";
import { checkSettings } from "./settings/read.ts";
import type { Settings } from "./settings/schema.ts";

export * as z from "zod";
export * from "./plugin/index.ts";
export type { Agent, AgentParts, StartOptions } from "./sdk/agent.ts";
export * from "./sdk/fork.ts";
export * from "./sdk/import/index.ts";
export * from "./sdk/search.ts";
export * from "./sdk/sessions.ts";

/** Any setting may be given here, and wins over the settings files. */
export type AgentOptions = Settings & AgentParts;

export function createAgent({ cwd, env, tools, plugins, interactive, ...settings }: AgentOptions = {}): Agent {
  const given = Object.fromEntries(Object.entries(settings).filter(([, value]) => value !== undefined));
  return new Agent(checkSettings(given, "the options of createAgent"), { cwd, env, tools, plugins, interactive });
}
