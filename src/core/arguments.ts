// From what a model wrote to what a tool takes. Repairs lose nothing that the tool could have used.

import aliases from "./aliases.json" with { type: "json" };
import { messageOf, SwornError } from "./errors.ts";
import type { Json } from "./events.ts";
import { type Fields, isObject } from "./fields.ts";
import { isTooDeep, TOO_DEEP } from "./nesting.ts";

type Schema = {
  type?: string | string[];
  properties?: Record<string, Schema>;
  required?: string[];
  items?: Schema;
  additionalProperties?: Json;
};

const spellings = new Map(Object.entries(aliases.arguments));

/** The usual name of a tool that a model called by another, as `bash` for `Shell`. */
export function usualName(name: string): string {
  const lower = name.toLowerCase();
  return Object.entries(aliases.tools).find(([, others]) => others.includes(lower))?.[0] ?? lower;
}

/** A copy with each string, at any depth, changed. */
export async function mapStrings(value: Json, change: (text: string) => Promise<string>): Promise<Json> {
  if (typeof value === "string") return change(value);
  if (typeof value !== "object" || value === null) return value;
  if (Array.isArray(value)) return Promise.all(value.map((item) => mapStrings(item, change)));
  const entries = Object.entries(value).map(async ([key, inner]) => [key, inner && (await mapStrings(inner, change))]);
  return Object.fromEntries(await Promise.all(entries));
}

export function parseArguments(text: string): Json {
  if (isTooDeep(text)) throw new SwornError("limit", `The arguments are ${TOO_DEEP}, so nothing ran.`);
  try {
    return JSON.parse(text.trim() || "{}");
  } catch (error) {
    throw new SwornError("invalid", `Invalid JSON in the arguments, so nothing ran: ${messageOf(error)}`);
  }
}

export function repair(value: Json, schema: Schema): Json {
  const decoded = typeof value === "string" && schema.type && !schema.type.includes("string") ? decode(value) : value;
  if (schema.type === "array") {
    const items = Array.isArray(decoded) ? decoded : [isObject(decoded) ? decoded : value];
    return items.map((item) => repair(item, schema.items ?? {}));
  }
  return isObject(decoded) && schema.properties ? repairFields(decoded, schema, schema.properties) : decoded;
}

function decode(text: string): Json {
  try {
    return isTooDeep(text) ? text : JSON.parse(text);
  } catch {
    return text;
  }
}

function repairFields(given: Fields, schema: Schema, properties: Record<string, Schema>): Fields {
  const fields = { ...given };
  const isStray = (key: string) => Object.hasOwn(fields, key) && !Object.hasOwn(properties, key);
  for (const [name, property] of Object.entries(properties)) {
    const key = Object.hasOwn(fields, name) ? name : spellings.get(name)?.find(isStray);
    if (key === undefined) continue;
    const value = fields[key] ?? null;
    const unset = value === null && typeof property.type === "string" && !schema.required?.includes(name);
    if (key !== name || unset) delete fields[key];
    if (!unset) fields[name] = repair(value, property);
  }
  if (schema.additionalProperties === false) for (const key of Object.keys(fields).filter(isStray)) delete fields[key];
  return fields;
}
