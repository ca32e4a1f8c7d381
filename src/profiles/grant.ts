// Works out all that a project would run, for the user to trust. Nothing is run to find it.
import { realpathSync, statSync } from "node:fs";
import { resolve } from "node:path";
import type { Paths, Settings } from "../plugin/index.ts";
import { configLayer, serversLayer } from "../settings/files.ts";
import type { Layer } from "../settings/layers.ts";
import { digestOf } from "../settings/memo.ts";
import { importsOf } from "./modules.ts";
import type { Grant, Project } from "./project.ts";
import { withPatches } from "./resolve.ts";
import { fileOf } from "./user-plugins.ts";

const SCRIPT = /\.([cm]?[jt]s|py|rb|pl|php|sh|bash|zsh)$/;

/** The project's scripts that a command's words name. Its data files change with use, so they do not count. */
function scriptsIn(words: unknown[], cwd: unknown, base: string): string[] {
  const spelt = (word: string) =>
    word.replace(/^\$\{?(\w+)\}?\//, (_, name) => (name === "SWORN_PROJECT" ? `${base}/` : "./"));
  return words.flatMap((word) => {
    const path = resolve(typeof cwd === "string" ? cwd : base, spelt(String(word)));
    try {
      const info = statSync(path);
      return path.startsWith(`${base}/`) && info.isFile() && (SCRIPT.test(path) || info.mode & 0o111) ? path : [];
    } catch {
      return []; // Most words are not paths.
    }
  });
}

/** A hook inside the sandbox can do no more than the model can, so its scripts are free to change. */
const scriptsOf = ({ hooks = [], mcpServers = {} }: Settings, base: string) => [
  ...hooks.flatMap(({ command, cwd, sandbox }) =>
    sandbox === false ? scriptsIn(command.replace(/["']/g, "").split(/[\s;&|<>()]+/), cwd, base) : [],
  ),
  ...Object.values(mcpServers).flatMap((one) => scriptsIn([one?.command, one?.args].flat(), one?.cwd, base)),
];

export async function proposeGrant(project: Project, paths: Paths): Promise<{ grant: Grant; layers: Layer[] }> {
  const { base } = project.place;
  const [config, servers] = [project.source(project.place.config), project.source(project.place.servers)];
  const layers = [
    ...(config ? [await configLayer(config, paths)] : []),
    ...(servers ? [await serversLayer(servers, paths)] : []),
  ];
  const all = layers.flatMap(({ settings }) => withPatches(settings));
  const withImports = (start: string[], packages: boolean) => {
    const files = new Set(start);
    // A set's loop also visits what is added during it.
    for (const file of files) {
      const imported = /\.[cm]?[jt]s$/i.test(file)
        ? importsOf(realpathSync(file), project.read(file), paths, packages)
        : [];
      for (const next of imported) files.add(next);
    }
    return [...files];
  };
  const plugins = [...project.plugins, ...all.flatMap(({ addPlugins = [] }) => addPlugins)].map((name) =>
    fileOf(name, base),
  );
  const scripts = withImports(
    all.flatMap((settings) => scriptsOf(settings, base)),
    false,
  );
  const files = [...project.entries, ...withImports(plugins, true), ...scripts];
  const digests = Object.fromEntries(files.map((path) => [path, digestOf(project.read(path))]));
  return { grant: { base, entries: project.entries, files: digests, scripts }, layers };
}
