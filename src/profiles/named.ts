// A profile is a patch of settings with a name.
import { type Settings, SwornError } from "../plugin/index.ts";
import { type Layer, merge } from "../settings/layers.ts";

type Profile = Settings & { extends?: string };

const BUILT_IN: Record<string, Profile> = {
  default: {},
  minimal: { onlyTools: ["read", "write", "edit", "bash"], without: ["skills", "memory"] },
  readonly: { sandbox: "read-only" },
  // Nobody is there to answer or to stop a runaway, and no job should depend on notes that another left.
  ci: { maxSteps: 200, without: ["ask", "memory"] },
};

function layersOf(name: string, own: Record<string, Profile>, above: string[] = []): Layer[] {
  const fail = (text: string) => new SwornError("settings", text);
  if (above.includes(name)) throw fail(`Profiles extend each other in a circle: ${[...above, name].join(", ")}.`);
  const all = new Map(Object.entries({ ...own, ...BUILT_IN }));
  const found = all.get(name);
  if (!found) throw fail(`There is no profile ${name}. There are: ${[...all.keys()].sort().join(", ")}.`);
  if (Object.hasOwn(own, name) && found !== own[name])
    throw fail(`The profile ${name} is built in. Give yours another name, and "extends": "${name}".`);
  const { extends: base, ...settings } = found;
  return [...(base ? layersOf(base, own, [...above, name]) : []), { origin: `profile ${name}`, settings }];
}

/** Puts the chosen profile right under the layer that chose it, so that no file undoes `--profile readonly`. */
export function withProfile(layers: Layer[]): Layer[] {
  const { profile, profiles = {} } = merge(layers);
  const at = layers.findLastIndex(({ settings }) => settings.profile !== undefined);
  return profile === undefined ? layers : layers.toSpliced(at, 0, ...layersOf(profile, profiles));
}
