// Turns the user's and trusted projects' files into plugins.
import { basename, dirname, isAbsolute, join } from "node:path";
import { isObject } from "../core/fields.ts";
import { type Host, messageOf, type Parts, type Plugin, type Settings, SwornError } from "../plugin/index.ts";
import { isPath, readPlainFile } from "../settings/files.ts";
import type { Choices } from "./assemble.ts";
import { locate, Modules } from "./modules.ts";
import type { Resolution } from "./resolve.ts";

const LISTS = ["tools", "prompt", "commands", "policies", "listeners", "agents"] satisfies (keyof Parts)[];
const PARTS = [...LISTS, "provides", "policy", "hooks", "codecs", "resources", "events", "close"];
const HOOKS = "open input beforeStep route beforeTool beforeRun afterTool beforeEnd end close".split(" ");

/** No compiler has checked these, and a misspelt policy or hook would otherwise be left out in silence. */
function checked(parts: unknown): Parts {
  if (!isObject(parts)) throw new Error("it must give an object of parts, such as { tools: [] }.");
  const stray = (given: unknown, known: string[], kind: string) => {
    const name = Object.keys(given ?? {}).find((key) => !known.includes(key));
    if (name) throw new Error(`there is no ${kind} "${name}". There are: ${known.join(", ")}.`);
  };
  stray(parts, PARTS, "part");
  stray(parts.hooks, HOOKS, "hook");
  const notList = LISTS.find((name) => parts[name] !== undefined && !Array.isArray(parts[name]));
  if (notList) throw new Error(`${notList} must be a list.`);
  const { tools = [], commands = [], resources = {} } = parts as Parts;
  stray(resources, ["skills", "prompts", "agents"], "kind of resource");
  if (!Object.values(resources).every((folders) => Array.isArray(folders) && folders.every(isAbsolute)))
    throw new Error("each kind of resource is a list of absolute folders. Start them with import.meta.dirname.");
  if (!commands.every((command) => /^[^\s/]+$/.test(command?.name ?? "") && typeof command.run === "function"))
    throw new Error("a command needs a name, with no slash or space, and a run function.");
  for (const tool of tools) {
    if (!/^[\w-]{1,64}$/.test(tool?.name ?? "")) throw new Error("a tool's name is up to 64 letters, digits, _ and -.");
    if (!("load" in tool) && !(tool.description && isObject(tool.input) && tool.run))
      throw new Error(`its tool ${tool.name} needs a description, an input and a run function.`);
  }
  return parts;
}

/** The default export is the parts, a function that gives them, or a whole plugin. */
function pluginOf(name: string, exported: unknown): Plugin {
  if (!exported) throw new Error("it has no default export.");
  const whole = isObject(exported) && "setup" in exported ? (exported as unknown as Plugin) : undefined;
  const setup = (host: Host) =>
    whole ? whole.setup(host) : typeof exported === "function" ? exported(host) : exported;
  return { name: whole?.name ?? name, needs: whole?.needs, setup: async (host) => checked(await setup(host)) };
}

export function fileOf(plugin: string, base: string): string {
  try {
    return locate(isPath(plugin) && !/^[./]/.test(plugin) ? `./${plugin}` : plugin, join(base, "index.js"));
  } catch (cause) {
    const remedy = isPath(plugin) ? "" : ` Install it with: npm install --prefix ${base} ${plugin}`;
    throw new SwornError("settings", `The plugin ${plugin} was not found.${remedy}`, { cause });
  }
}

function nameOf(plugin: string): string {
  if (!isPath(plugin)) return plugin;
  const stem = basename(plugin).replace(/\.\w+$/, "");
  return stem === "index" ? basename(dirname(plugin)) : stem;
}

export async function userPlugins(
  { cwd, paths, overrides }: Choices,
  { addPlugins: listed = [], without = [] }: Settings,
  own: string[],
  trusted: Resolution["trusted"],
): Promise<Plugin[]> {
  const unchecked = () => new Modules(readPlainFile, false, paths);
  const given = overrides.addPlugins ?? [];
  const mine = listed.filter((name) => !given.includes(name) && !trusted.some(({ named }) => named.includes(name)));
  const scopes = [
    { scope: "user", base: paths.config, modules: unchecked(), all: [...own, ...mine] },
    ...trusted.map(({ project, named }) => ({
      scope: "project",
      base: project.place.base,
      modules: new Modules(project.readTrusted, true, paths),
      all: [...project.plugins, ...listed.filter((name) => named.includes(name))],
    })),
    { scope: "user", base: cwd, modules: unchecked(), all: given },
  ];
  const plugins = new Map<string, Plugin>();
  for (const { scope, base, modules, all } of scopes) {
    for (const plugin of new Set(all)) {
      const name = `${scope}/${nameOf(plugin)}`;
      // A plugin that is left out is never run, so this is also the way around a broken one.
      let loaded: Plugin = { name, setup: () => ({}) };
      const file = without.includes(name) ? undefined : fileOf(plugin, base);
      try {
        if (file) {
          const exports = await modules.import(file);
          loaded = pluginOf(name, exports.default ?? (exports.__esModule ? undefined : exports));
        }
        if (plugins.has(loaded.name)) throw new Error(`another plugin is also named ${loaded.name}. Rename one.`);
      } catch (cause) {
        throw new SwornError("plugin", `Plugin ${name} (${file}) failed to load: ${messageOf(cause)}`, { cause });
      }
      plugins.set(loaded.name, loaded);
    }
  }
  return [...plugins.values()];
}
