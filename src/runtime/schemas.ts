// A tool's input, whether zod or JSON Schema: how it is declared to the model, and how arguments are checked.
import { type $ZodType, toJSONSchema } from "zod/v4/core";
import type { Fields } from "../core/arguments.ts";
import { SwornError } from "../core/errors.ts";
import type { Json } from "../core/events.ts";
import type { Tool } from "../plugin/tool.ts";

const schemas = new WeakMap<object, Fields>();
const isZod = (input: Tool["input"]): input is $ZodType => "_zod" in input;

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
