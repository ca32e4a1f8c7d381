// How settings from several places become one. Objects merge by key, lists add up, and anything else is replaced.
import { isObject } from "../core/fields.ts";
import type { Settings } from "./schema.ts";

export interface Layer {
  origin: string;
  settings: Settings;
}

/** Values that only make sense whole. */
const WHOLE =
  /^(onlyTools|outputSchema|workspace|webSearch|telemetry|(mcpServers|languageServers|outsideAgents|mounts|keys)\0[^\0]*|.*\0(efforts|body|thinking))$/s;

export const isWhole = (path: string[]): boolean =>
  WHOLE.test((path[0] === "profiles" ? path.slice(2) : path).join("\0"));

export const mapValues = <T, U>(all: Record<string, T>, change: (one: T) => U): Record<string, U> =>
  Object.fromEntries(Object.entries(all).map(([name, one]) => [name, change(one)]));

function mergeAt(path: string[], under: unknown, over: unknown): unknown {
  if (over === undefined) return under;
  if (under === undefined || isWhole(path)) return over;
  if (Array.isArray(under) && Array.isArray(over)) return [...new Set([...under, ...over])];
  if (!isObject(under) || !isObject(over)) return over;
  const merged = new Map<string, unknown>(Object.entries(under));
  for (const [key, value] of Object.entries(over)) merged.set(key, mergeAt([...path, key], merged.get(key), value));
  return Object.fromEntries(merged);
}

/** Later layers win. */
export const merge = (layers: Pick<Layer, "settings">[]): Settings =>
  layers.reduce<Settings>((all, { settings }) => mergeAt([], all, settings) as Settings, {});
