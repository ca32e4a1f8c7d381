import { basename, isAbsolute, join } from "node:path";
import { primitives } from "./primitives.ts";

/** Sworn's own folders. None of them need exist yet. */
export interface Paths {
  home: string;
  data: string;
  config: string;
  cache: string;
}

export function pathsFrom(env: Record<string, string | undefined>): Paths {
  const home = env.HOME || process.getBuiltinModule("node:os").homedir();
  // The XDG specification says to ignore a relative path.
  const under = (base: string | undefined, usual: string) =>
    join(base && isAbsolute(base) ? base : join(home, usual), "sworn");
  return {
    home,
    data: under(env.XDG_DATA_HOME, ".local/share"),
    config: under(env.XDG_CONFIG_HOME, ".config"),
    cache: under(env.XDG_CACHE_HOME, ".cache"),
  };
}

/** A file name that stands for a project folder. */
export function projectKey(folder: string): string {
  const name = basename(folder)
    .replace(/[^\w-]/g, "_")
    .slice(0, 40);
  return `${name}-${Buffer.from(primitives.sha256(folder)).toString("hex", 0, 6)}`;
}
