import { SwornError } from "../core/errors.ts";
import { readJsonc } from "../plugin/jsonc.ts";
import { type Settings, settingsSchema } from "./schema.ts";

export function checkSettings(value: unknown, origin: string): Settings {
  const checked = settingsSchema.safeParse(value);
  if (checked.success) return checked.data;
  const problems = checked.error.issues.map(({ path, message }) =>
    [path.join("."), message].filter(Boolean).join(": "),
  );
  throw new SwornError("settings", `Wrong settings in ${origin}. ${problems.join("; ")}.`);
}

export const readSettings = (path: string): Settings => checkSettings(readJsonc(path), path);
