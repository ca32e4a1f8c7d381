import { SwornError } from "../core/errors.ts";
import { readJsonc } from "../plugin/jsonc.ts";
import { type Settings, settingsSchema } from "./schema.ts";

function problemsIn(value: unknown, within: string[] = []): string[] {
  const { error, data } = settingsSchema.safeParse(value);
  if (error) {
    return error.issues.map(({ path, message }) =>
      [[...within, ...path].join("."), message].filter(Boolean).join(": "),
    );
  }
  return Object.entries(data.profiles ?? {}).flatMap(([name, { extends: base = "", ...patch }]) =>
    typeof base !== "string" || "profile" in patch || "profiles" in patch
      ? `profiles.${name}: name the profile that it builds on with "extends"`
      : problemsIn(patch, ["profiles", name]),
  );
}

export function checkSettings(value: unknown, origin: string): Settings {
  const problems = problemsIn(value);
  if (!problems.length) return settingsSchema.parse(value);
  const help = "To list the settings, run: sworn config --list";
  throw new SwornError("settings", `Wrong settings in ${origin}. ${problems.join("; ")}. ${help}`);
}

export const readSettings = (path: string): Settings => checkSettings(readJsonc(path), path);
