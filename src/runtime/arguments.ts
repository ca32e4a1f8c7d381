// From what a model wrote to what a tool takes. Repairs lose nothing that the tool could have used.
import { type $ZodType, toJSONSchema } from "zod/v4/core";
import { messageOf, SwornError } from "../core/errors.ts";
import type { Json } from "../core/events.ts";
import type { Tool } from "../plugin/tool.ts";
import aliases from "./aliases.json" with { type: "json" };

type Fields = { [key: string]: Json | undefined };
type Schema = {
  type?: string;
  properties?: Record<string, Schema>;
  required?: string[];
  items?: Schema;
  additionalProperties?: Json;
};

const spellings = new Map(Object.entries(aliases.arguments));
const schemas = new WeakMap<object, Fields>();
const isZod = (input: Tool["input"]): input is $ZodType => "_zod" in input;
export const isFields = (value: Json | undefined): value is Fields =>
  typeof value === "object" && value !== null && !Array.isArray(value);

export function schemaOf({ input }: Pick<Tool, "input">): Fields {
  if (!isZod(input)) return input;
  let schema = schemas.get(input);
  if (!schema) {
    // Every request pays for the schema, so what tells the model nothing is left out.
    const lean = (key: string, value: Json) =>
      key === "$schema" || value === Number.MAX_SAFE_INTEGER || value === Number.MIN_SAFE_INTEGER ? undefined : value;
    schema = JSON.parse(JSON.stringify(toJSONSchema(input, { io: "input" }), lean)) as Fields;
    schemas.set(input, schema);
  }
  return schema;
}

export function parseArguments(text: string): Json {
  try {
    return JSON.parse(text.trim() || "{}");
  } catch (error) {
    throw new SwornError("invalid", `Invalid JSON in the arguments, so nothing ran: ${messageOf(error)}`);
  }
}

export function repair(value: Json, schema: Schema): Json {
  const decoded = typeof value === "string" && schema.type && schema.type !== "string" ? decode(value) : value;
  if (schema.type === "array") {
    const items = Array.isArray(decoded) ? decoded : [isFields(decoded) ? decoded : value];
    return items.map((item) => repair(item, schema.items ?? {}));
  }
  return isFields(decoded) && schema.properties ? repairFields(decoded, schema, schema.properties) : decoded;
}

function decode(text: string): Json {
  try {
    return JSON.parse(text);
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

/** The arguments as the tool's `run` takes them. */
export async function validate(tool: Tool, args: Json): Promise<never> {
  let problems: string[];
  if (isZod(tool.input)) {
    const checked = await tool.input["~standard"].validate(args);
    if (!checked.issues) return checked.value as never;
    problems = checked.issues.map(({ path, message }) => `${path?.join(".") || "arguments"}: ${message}`);
  } else {
    const { Validator } = await import("@cfworker/json-schema");
    const { errors } = new Validator(structuredClone(tool.input), "2020-12").validate(args);
    if (!errors.length) return args as never;
    problems = errors.map(({ error }) => error);
  }
  const schema = JSON.stringify(schemaOf(tool));
  throw new SwornError("invalid", `Invalid arguments for ${tool.name}. ${problems.join("; ")}\nIt takes: ${schema}`);
}
