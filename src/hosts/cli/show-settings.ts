import { realpathSync, statSync } from "node:fs";
import { credentialsFrom } from "../../plugin/credentials.ts";
import { type Paths, pathsFrom, type Settings, SwornError } from "../../plugin/index.ts";
import { secretMasker } from "../../plugin/secrets.ts";
import { userPlace } from "../../profiles/places.ts";
import { pluginFiles } from "../../profiles/project.ts";
import { resolveLayers } from "../../profiles/resolve.ts";
import { type Row, rowsOf, withoutSecrets } from "../../settings/describe.ts";
import { print, printJson, warn } from "./output.ts";

export function placeOf(cd = "."): { cwd: string; paths: Paths } {
  if (!statSync(cd, { throwIfNoEntry: false })?.isDirectory()) throw new SwornError("usage", `${cd} is not a folder.`);
  return { cwd: realpathSync.native(cd), paths: pathsFrom(process.env) };
}

/** A value as JSON, with known secrets and those of a known shape masked. */
export const shown = (value: unknown, paths: Paths): Promise<string> =>
  secretMasker(credentialsFrom(process.env, paths).secrets)(JSON.stringify(value));

/** Nothing of a plugin's is run to show this. */
export async function dumpConfig(overrides: Settings, { cd, json }: { cd?: string; json?: boolean }): Promise<void> {
  const place = placeOf(cd);
  const { layers, trusted, notices } = await resolveLayers(place, overrides);
  const folders = [userPlace(place.paths), ...trusted.map(({ project }) => project.place)].map(
    ({ plugins }) => plugins,
  );
  const rows: Row[] = rowsOf([
    { origin: "built in", settings: { profile: "default" } },
    ...folders.map((origin) => ({ origin, settings: { addPlugins: pluginFiles(origin) } })),
    ...layers.map(({ origin, settings }) => ({ origin, settings: withoutSecrets(settings) as Settings })),
  ]);
  for (const { setting, value, origin } of rows) {
    const text = await shown(value, place.paths);
    if (json) printJson({ setting, value: text, origin });
    else print(`${setting} = ${text}  # ${origin}`);
  }
  for (const notice of notices) warn(notice);
}
