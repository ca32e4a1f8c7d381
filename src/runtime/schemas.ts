// A tool's input, whether zod or JSON Schema: how it is declared to the model, and how arguments are checked.
import type { $ZodType } from "zod/v4/core";
import { SwornError } from "../core/errors.ts";
import type { Json } from "../core/events.ts";
import type { Fields } from "../core/fields.ts";
import { oncePer } from "../core/once.ts";
import type { Tool } from "../plugin/tool.ts";

const isZod = (input: Tool["input"]): input is $ZodType => "_zod" in input;
const converted = oncePer(async (input: $ZodType) => (await import("./zod-input.ts")).jsonSchemaOf(input));
// The validator writes on the schema that it is given.
const validatorOf = oncePer(
  async (input: Fields) =>
    new (await import("@cfworker/json-schema")).Validator(JSON.parse(JSON.stringify(input)), "2020-12"),
);

export const schemaOf = async ({ input }: Tool): Promise<Fields> => (isZod(input) ? converted(input) : input);

/** The arguments as the tool's `run` takes them. */
export async function validate(tool: Tool, args: Json): Promise<never> {
  const { input } = tool;
  let problems: string[];
  if (isZod(input)) {
    const checked = await input["~standard"].validate(args);
    if (!checked.issues) return checked.value as never;
    problems = checked.issues.map(({ path, message }) => `${path?.join(".") || "arguments"}: ${message}`);
  } else {
    const { errors } = (await validatorOf(input)).validate(args);
    if (!errors.length) return args as never;
    problems = errors.map(({ error }) => error.replace(/\.$/, ""));
  }
  const schema = JSON.stringify(await schemaOf(tool));
  throw new SwornError("invalid", `Invalid arguments for ${tool.name}. ${problems.join("; ")}\nIt takes: ${schema}`);
}
