import { existsSync } from "node:fs";
import { join } from "node:path";
import { shellQuote, UNATTENDED } from "../../plugin/shells.ts";
import { NPM_SECRET, type Policy } from "./policy.ts";
import { realPath, textOfFile } from "./site.ts";

const DROPPED = /^(BASH_ENV|ENV|SHELLOPTS|BASHOPTS|PWD|OLDPWD|SHLVL|_|UID|EUID|PPID)$/;
/** Downloads in the user's cache that tools only read. */
const STORES = ["ms-playwright", "Cypress", "huggingface", "node", "node-gyp", "pypoetry", "torch"];

type Variables = Record<string, string | undefined>;

/** The project's own stores of Go modules and crates. The environment depends on whether they exist. */
export const downloads = (cache: string) => [join(cache, "go/pkg/mod"), join(cache, "cargo/registry")] as const;

/** Points each toolchain's writes at the project's cache, and its reads at the user's. */
function caches({ site, network }: Policy, env: Variables): { variables: Variables; script: string[] } {
  const { cache } = site;
  const { home } = site.host.paths;
  const link = (from: string, to: string) =>
    existsSync(from) && !existsSync(to) ? [`ln -s ${shellQuote(from)} ${shellQuote(to)}`] : [];
  const script = STORES.flatMap((name) =>
    link(join(env.XDG_CACHE_HOME ?? join(home, ".cache"), name), join(cache, name)),
  );
  const modules = env.GOMODCACHE ?? join(env.GOPATH?.split(":")[0] ?? join(home, "go"), "pkg/mod");
  const goSettings = textOfFile(join(env.XDG_CONFIG_HOME ?? join(home, ".config"), "go/env"));
  const proxy = env.GOPROXY ?? /^GOPROXY=(.+)/m.exec(goSettings)?.[1];
  const variables: Variables = {
    XDG_CACHE_HOME: cache,
    npm_config_cache: join(cache, network ? "npm-online" : "npm"),
    npm_config_update_notifier: "false",
    YARN_CACHE_FOLDER: join(cache, "yarn"),
    PIP_CACHE_DIR: join(cache, "pip"),
    UV_CACHE_DIR: join(cache, "uv"),
    CCACHE_DIR: join(cache, "ccache"),
    GOCACHE: join(cache, "go-build"),
  };
  // Without the network, npm would otherwise retry for over a minute.
  if (!network) variables.npm_config_fetch_retries = "0";

  // Go and cargo can read a store that they cannot write, but keep only one. A project gets its own with its first download.
  const [ownModules, ownCrates] = downloads(cache);
  if (network || existsSync(ownModules)) {
    variables.GOPATH = join(cache, "go");
    variables.GOMODCACHE = ownModules;
    variables.GOPROXY = `file://${encodeURI(modules)}/cache/download,${proxy ?? "https://proxy.golang.org,direct"}`;
  }
  if (network || existsSync(ownCrates)) {
    variables.CARGO_HOME = join(cache, "cargo");
    const settings = link(
      join(env.CARGO_HOME ?? join(home, ".cargo"), "config.toml"),
      join(cache, "cargo/config.toml"),
    );
    if (settings.length) script.push(`mkdir -p ${shellQuote(variables.CARGO_HOME)}`, ...settings);
  }

  const npmrc = textOfFile(realPath(join(home, ".npmrc")));
  if (npmrc.match(NPM_SECRET)) {
    variables.npm_config_userconfig = join(cache, "npmrc");
    script.push(
      `printf %s ${shellQuote(npmrc.replace(NPM_SECRET, ""))} >${shellQuote(variables.npm_config_userconfig)}`,
    );
  }
  return { variables, script };
}

/** npm keeps one cache and must write it. Before an install with no network, this links all downloads into the project's. */
export function npmSeed({ site, network }: Policy, command: string): string | undefined {
  if (network || !/\bnpm\s+(ci|i|install|add|exec)\b|\bnpx\s+(-y|--yes)\b/.test(command)) return undefined;
  const { env, paths } = site.host;
  const sources = [join(site.cache, "npm-online"), env.npm_config_cache ?? join(paths.home, ".npm")];
  // npm appends to the files of its index, so those are copied.
  const links = sources.map((from) => {
    const store = shellQuote(join(from, "_cacache"));
    return `cp -Rsn ${store}/content-v2 "$to"; cp -Rn ${store}/index-v5 "$to"`;
  });
  return `to=$npm_config_cache/_cacache; mkdir -p "$to"; ${links.join("; ")}`;
}

/** A script that sets a command's environment. It runs inside the walls, so none of it can sway the launcher. */
export function prelude(policy: Policy, temp: string | undefined, more: Variables = {}): string {
  const { host, confined } = policy.site;
  const inherited = host.find("credentials")?.environment() ?? host.env;
  const { variables, script } = confined ? caches(policy, inherited) : { variables: {}, script: [] };
  const all: Variables = {
    ...inherited,
    ...UNATTENDED,
    ...variables,
    ...(temp && { TMPDIR: temp, TMP: temp, TEMP: temp }),
  };
  // A proxy is out of reach, and would swallow requests to a test's own server.
  if (!policy.network) for (const name in all) if (/^(https?|all)_proxy$/i.test(name)) delete all[name];
  const exports = Object.entries({ ...all, ...policy.env, ...more }).flatMap(([name, value]) =>
    value !== undefined && /^[A-Za-z_]\w*$/.test(name) && !DROPPED.test(name) ? `${name}=${shellQuote(value)}` : [],
  );
  return [
    ...script.map((line) => `{ ${line}; } 2>/dev/null`),
    `export ${exports.join(" ")}`,
    `cd ${shellQuote(policy.root)} || exit 125`,
  ].join("\n");
}
