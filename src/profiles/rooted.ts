// A project's settings keep their meaning when Sworn is started in a folder below it.
import { existsSync } from "node:fs";
import { join, relative, resolve } from "node:path";
import type { Settings } from "../plugin/index.ts";
import { mapValues } from "../settings/layers.ts";

/** An absolute path, a URL, or a glob that matches at any depth. */
const ANYWHERE = /^\/|:\/\/|^[^/]*[*?[{][^/]*$/;

function rootedRules(rules: string[], base: string): string[] {
  const rooted = (rule: string) =>
    rule.replace(/^(read|write)\(([^/~].*)\)$/s, (_, kind, path) => `${kind}(${resolve(base, path)})`);
  // A pattern such as **/.env must still hold below the working folder.
  return [...new Set([...rules.map(rooted), ...rules.filter((rule) => rule.includes("(**"))])];
}

/** Adds each path as it is spelt from the working folder. These tables only restrict, so the first spelling stays. */
function alsoFrom<T>(up: string, table: Record<string, T>): Record<string, T> {
  const paths = Object.entries(table).filter(([path]) => !ANYWHERE.test(path));
  return { ...Object.fromEntries(paths.map(([path, value]) => [`${up}/${path}`, value])), ...table };
}

export function seenFrom(cwd: string, base: string, settings: Settings): Settings {
  if (cwd === base) return settings;
  const { hooks, permissions, labels, maxAge, profiles } = settings;
  const up = relative(cwd, base);
  // Labels count from the top of a repository by themselves.
  const paths = !existsSync(join(base, ".git")) && labels?.paths;
  return {
    ...settings,
    ...(hooks && { hooks: hooks.map((hook) => ({ cwd: base, ...hook, env: { SWORN_PROJECT: base, ...hook.env } })) }),
    ...(permissions && { permissions: mapValues(permissions, (rules) => rootedRules(rules, base)) }),
    ...(paths && { labels: { ...labels, paths: alsoFrom(up, paths) } }),
    ...(maxAge && { maxAge: alsoFrom(up, maxAge) }),
    ...(profiles && { profiles: mapValues(profiles, (patch) => seenFrom(cwd, base, patch)) }),
  } as Settings;
}
