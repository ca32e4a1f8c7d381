import { existsSync } from "node:fs";
import { join } from "node:path";
import { type Host, type Plugin, type Settings, SwornError } from "../plugin/index.ts";
import { defaultPlugins } from "./default.ts";

export interface Choices extends Pick<Host, "cwd" | "env" | "paths"> {
  /** The top layer: flags, or a program's options. */
  overrides: Settings;
  plugins: Plugin[];
}

/** The settings in force and the plugins to mount. A plugin with a built-in's name takes its place. */
export async function assemble(choices: Choices): Promise<{ settings: Settings; plugins: Plugin[] }> {
  const file = join(choices.paths.config, "config.jsonc");
  const user = existsSync(file) ? (await import("../settings/read.ts")).readSettings(file) : {};
  const settings = { ...user, ...choices.overrides };
  if ((settings.profile ?? "default") !== "default")
    throw new SwornError("settings", `There is no profile ${settings.profile}.`);
  const byName = new Map([...defaultPlugins(settings), ...choices.plugins].map((plugin) => [plugin.name, plugin]));
  for (const name of settings.without ?? []) {
    if (!byName.delete(name))
      throw new SwornError("settings", `The setting "without" names ${name}, which is not a plugin.`);
  }
  return { settings, plugins: [...byName.values()] };
}
