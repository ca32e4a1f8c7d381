// Where settings, servers and plugins may be. Every run pays for these stats, and with nothing there for no more.
import { existsSync } from "node:fs";
import { dirname, join } from "node:path";
import type { Paths } from "../plugin/index.ts";

export interface Place {
  /** Relative paths start here. */
  base: string;
  config: string;
  servers: string;
  plugins: string;
}

export const userPlace = ({ config }: Paths): Place => ({
  base: config,
  config: join(config, "config.jsonc"),
  servers: join(config, "mcp.json"),
  plugins: join(config, "plugins"),
});

export const projectPlace = (base: string): Place => ({
  base,
  config: join(base, ".sworn/config.jsonc"),
  servers: join(base, ".mcp.json"),
  plugins: join(base, ".sworn/plugins"),
});

export const isUsed = ({ config, servers, plugins }: Place): boolean => [config, servers, plugins].some(existsSync);

/** From the repository's root down to the working folder. Outside a repository, the working folder alone. */
export function projectPlaces(cwd: string): Place[] {
  const chain: string[] = [];
  for (let folder = cwd; folder !== chain[0]; folder = dirname(folder)) {
    chain.unshift(folder);
    if (existsSync(join(folder, ".git"))) return chain.map(projectPlace).filter(isUsed);
  }
  return [projectPlace(cwd)].filter(isUsed);
}
