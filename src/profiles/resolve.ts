// Gathers the layers: the user's files, each project's, then flags.
import { existsSync } from "node:fs";
import { relative } from "node:path";
import { type Host, messageOf, type Paths, type Settings } from "../plugin/index.ts";
import { configLayer, readPlainFile, type Source, serversLayer } from "../settings/files.ts";
import { type Layer, merge } from "../settings/layers.ts";
import { tighten } from "../settings/tighten.ts";
import { withProfile } from "./named.ts";
import { projectPlaces, userPlace } from "./places.ts";
import { Project } from "./project.ts";
import { seenFrom } from "./rooted.ts";

export interface Resolution {
  layers: Layer[];
  /** The trusted projects, each with the plugins that its settings name. */
  trusted: { project: Project; named: string[] }[];
  /** The layers of projects that are not trusted. They hold only what tightens. */
  untrusted: Layer[];
  notices: string[];
}

/** Settings with those of each profile that they define. */
export const withPatches = (settings: Settings): Settings[] => [settings, ...Object.values(settings.profiles ?? {})];

/** A broken list of servers is named, and the rest goes on. Broken settings stop the run, since they may hold rules. */
async function serverLayers(source: Source | undefined, paths: Paths, notices: string[]): Promise<Layer[]> {
  try {
    return source ? [await serversLayer(source, paths)] : [];
  } catch (error) {
    notices.push(`${messageOf(error)} Its servers are left out.`);
    return [];
  }
}

function distrust({ place, entries, changed }: Project, ignored: string[]): string[] {
  const short = (paths: string[]) => paths.map((path) => relative(place.base, path));
  const left = [...short(entries.filter((path) => path !== place.config)), ...ignored.map((name) => `setting ${name}`)];
  if (!left.length) return [];
  const why = changed.length
    ? `has changed since you trusted it (${short(changed).slice(0, 3).join(", ")})`
    : "is not trusted";
  return [`The project ${place.base} ${why}, so this is left out: ${left.join(", ")}. To use it, run: sworn trust`];
}

export async function resolveLayers(
  { cwd, paths }: Pick<Host, "cwd" | "paths">,
  overrides: Settings,
): Promise<Resolution> {
  const found: Resolution = { layers: [], trusted: [], untrusted: [], notices: [] };
  const { layers, notices } = found;
  const { config, servers, base } = userPlace(paths);
  const own = (path: string) => (existsSync(path) ? { path, bytes: readPlainFile(path), base } : undefined);
  const mine = own(config);
  if (mine) layers.push(await configLayer(mine, paths));
  layers.push(...(await serverLayers(own(servers), paths, notices)));

  const wanted: [Project, Layer][] = [];
  for (const place of projectPlaces(cwd)) {
    const project = new Project(place, paths);
    const source = project.source(place.config);
    const written = source ? (await configLayer(source, paths)).settings : {};
    const layer = { origin: place.config, settings: seenFrom(cwd, place.base, written) };
    if (!project.trusted) {
      wanted.push([project, layer]);
      continue;
    }
    layers.push(layer, ...(await serverLayers(project.source(place.servers), paths, notices)));
    found.trusted.push({ project, named: withPatches(layer.settings).flatMap(({ addPlugins = [] }) => addPlugins) });
  }

  // These are weighed against all that lies under the flags, the profile included.
  const flags = { origin: "flags", settings: overrides };
  found.layers = withProfile([...layers, flags]).slice(0, -1);
  for (const [project, { origin, settings }] of wanted) {
    const { applied, ignored } = tighten(merge(found.layers), settings);
    const layer = { origin: `${origin} (not trusted)`, settings: applied };
    found.untrusted.push(layer);
    found.layers.push(layer);
    notices.push(...distrust(project, ignored));
  }
  found.layers.push(flags);
  return found;
}
