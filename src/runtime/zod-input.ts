// Apart from schemas.ts so that zod loads only for a tool that uses it.
import { type $ZodType, config, toJSONSchema } from "zod/v4/core";
import en from "zod/v4/locales/en.js";
import type { Json } from "../core/events.ts";
import type { Fields } from "../core/fields.ts";

export function jsonSchemaOf(input: $ZodType): Fields {
  // Without this, every problem with a zod/mini schema is only "Invalid input".
  if (!config().localeError) config(en());
  // Every request pays for the schema, so what tells the model nothing is left out.
  const lean = (key: string, value: Json) =>
    key === "$schema" || value === Number.MAX_SAFE_INTEGER || value === Number.MIN_SAFE_INTEGER ? undefined : value;
  return JSON.parse(JSON.stringify(toJSONSchema(input, { io: "input" }), lean));
}
