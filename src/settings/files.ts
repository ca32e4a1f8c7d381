// A settings file's bytes become a layer, with every path in it made absolute.
import { readFileSync, statSync } from "node:fs";
import { resolve } from "node:path";
import { messageOf, SwornError } from "../core/errors.ts";
import { isObject } from "../core/fields.ts";
import type { Paths } from "../plugin/paths.ts";
import { type Layer, mapValues } from "./layers.ts";
import { memo } from "./memo.ts";
import type { Settings } from "./schema.ts";

const MAX_FILE = 16 * 2 ** 20;

export interface Source {
  path: string;
  bytes: Uint8Array;
  /** The folder that its relative paths start from. */
  base: string;
  isProject?: boolean;
}

/** A project could make the name a link to a pipe or a device. */
export function readPlainFile(path: string): Buffer {
  try {
    const info = statSync(path);
    if (!info.isFile() || info.size > MAX_FILE) throw new Error("it is not a file of up to 16 MB");
    return readFileSync(path);
  } catch (cause) {
    throw new SwornError("settings", `Cannot read ${path}: ${messageOf(cause)}.`, { cause });
  }
}

export const isPath = (plugin: string): boolean => /^[./~]|\.m?[jt]s$/.test(plugin);

/** The names by which a server's entry speaks of the project, here and in other agents. */
const PROJECT = /\$\{(SWORN_PROJECT|workspaceFolder|CLAUDE_PROJECT_DIR)(:-[^}"]*)?\}/g;

/** Filled here, so that the script that trust checks is the script that runs. */
const inProject = <T>(server: T, base: string): T =>
  JSON.parse(JSON.stringify(server).replace(PROJECT, () => JSON.stringify(base).slice(1, -1)));

function anchored(settings: Settings, source: Source, paths: Paths): Settings {
  const { base, isProject } = source;
  const full = (path: string) => resolve(base, path.replace(/^~(?=\/|$)/, paths.home));
  const { addDirs, addPlugins, hooks, mcpServers, profiles } = settings;
  const folder = (cwd: unknown = ".") => (typeof cwd === "string" && !cwd.startsWith("$") ? full(cwd) : cwd);
  const server = (written: unknown) => {
    const one = isProject ? inProject(written, base) : written;
    return isObject(one) && !one.url ? { ...one, cwd: folder(one.cwd) } : one;
  };
  return {
    ...settings,
    ...(addDirs && { addDirs: addDirs.map(full) }),
    ...(addPlugins && { addPlugins: addPlugins.map((name) => (isPath(name) ? full(name) : name)) }),
    ...(hooks && { hooks: hooks.map((hook) => (hook.cwd ? { ...hook, cwd: full(hook.cwd) } : hook)) }),
    ...(mcpServers && { mcpServers: mapValues(mcpServers, server) }),
    ...(profiles && { profiles: mapValues(profiles, (patch) => anchored(patch, source, paths)) }),
  } as Settings;
}

const parse = async ({ path, bytes }: Source) => (await import("../plugin/jsonc.ts")).parseJsonc(bytes, path);

export async function configLayer(source: Source, paths: Paths): Promise<Layer> {
  const { path, bytes } = source;
  const { value, keep } = memo<Settings>(paths, path, bytes);
  const { $schema, ...settings } = value ?? keep((await import("./read.ts")).checkSettings(await parse(source), path));
  return { origin: path, settings: anchored(settings, source, paths) };
}

/** The key under which a file lists its servers. VS Code's is `servers`. */
export function serversKey(file: unknown, path: string): string {
  const key = isObject(file) && "servers" in file && !("mcpServers" in file) ? "servers" : "mcpServers";
  if (isObject(file) && (key in file ? isObject(file[key]) : !Object.keys(file).length)) return key;
  throw new SwornError("settings", `${path} must hold an object "mcpServers", with one key for each server.`);
}

export async function serversLayer(source: Source, paths: Paths): Promise<Layer> {
  const { path, bytes } = source;
  const { value, keep } = memo<unknown>(paths, path, bytes);
  const file = (value ?? keep(await parse(source))) as Record<string, Settings["mcpServers"]>;
  return { origin: path, settings: anchored({ mcpServers: file[serversKey(file, path)] }, source, paths) };
}
