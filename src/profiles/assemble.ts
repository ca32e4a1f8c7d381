import { type Host, type Plugin, type Settings, SwornError } from "../plugin/index.ts";
import { postgresStore } from "../plugins/postgres/index.ts";
import { defaultPlugins } from "./default.ts";
import { isUsed, projectPlaces, userPlace } from "./places.ts";

export interface Choices extends Pick<Host, "cwd" | "env" | "paths"> {
  /** The top layer: flags, or a program's options. */
  overrides: Settings;
  plugins: Plugin[];
}

export interface Assembly {
  settings: Settings;
  plugins: Plugin[];
}

/** The settings in force and the plugins to mount. A plugin with a built-in's name takes its place. */
export async function assemble(choices: Choices): Promise<Assembly> {
  const { cwd, paths, overrides } = choices;
  const isPlain =
    !overrides.profile && !overrides.addPlugins && !isUsed(userPlace(paths)) && !projectPlaces(cwd).length;
  const { settings, plugins } = isPlain
    ? { settings: overrides, plugins: [] }
    : await (await import("./configured.ts")).configured(choices);
  const database = settings.postgres ?? choices.env.SWORN_POSTGRES_URL;
  const all = [
    ...defaultPlugins(settings),
    ...(database ? [postgresStore(database)] : []),
    ...plugins,
    ...choices.plugins,
  ];
  const byName = new Map(all.map((plugin) => [plugin.name, plugin]));
  for (const name of settings.without ?? []) {
    if (byName.delete(name)) continue;
    const known = [...byName.keys()].join(", ");
    throw new SwornError(
      "settings",
      `The setting "without" names ${name}, which is not a plugin. There are: ${known}.`,
    );
  }
  if (settings.permissions?.deny?.length && !byName.has("permissions"))
    throw new SwornError("settings", `The setting "without" cannot name permissions while there are deny rules.`);
  return { settings, plugins: [...byName.values()] };
}
