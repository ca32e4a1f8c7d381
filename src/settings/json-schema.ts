import * as z from "zod";
import { settingsSchema } from "./schema.ts";

/** The schema of config.jsonc, for editors. */
export function settingsJsonSchema(): z.core.JSONSchema.BaseSchema {
  const { profile, profiles, ...patch } = settingsSchema.shape;
  const own = z.strictObject({ ...patch, extends: z.string().optional() });
  const whole = settingsSchema.extend({
    profiles: z
      .record(z.string(), own)
      .describe(profiles.unwrap().description ?? "")
      .optional(),
  });
  return { ...z.toJSONSchema(whole, { target: "draft-7", io: "input" }), allowTrailingCommas: true };
}
