// The endpoints: built-in rows, with the user's on top.
import { type Host, type Price, type Quirks, type Settings, SwornError } from "../../plugin/index.ts";
import builtIn from "./providers.json" with { type: "json" };

/** The provider of `--base-url`. */
export const CUSTOM = "custom";

export interface ModelRow {
  api?: string;
  contextWindow?: number;
  maxOutput?: number;
  price?: Price | string;
  efforts?: readonly string[];
  /** Named sets of quirks, from traits.json. */
  traits?: string[];
  quirks?: Quirks;
  prompt?: string;
  promote?: string[];
  like?: string;
}

export interface Provider {
  id: string;
  name: string;
  api: string;
  /** Of a list, the first whose `{VARIABLES}` are all set. `{NAME=a|b}` counts as set only to those values. */
  baseUrl?: string | string[];
  key?: string;
  keyHeader?: string;
  auth?: "aws" | "google";
  headers?: Record<string, string>;
  default?: string;
  traits?: string[];
  quirks?: Quirks;
  /** Whose generated rows describe its models. Without one, the server is asked. */
  catalogue?: string;
  local?: boolean;
  /** The user has named it in settings. */
  configured?: boolean;
  /** Where the server tells its real context window, relative to the base URL. */
  describe?: string;
  models?: Record<string, ModelRow>;
}

const ROWS = builtIn as unknown as Record<string, Omit<Provider, "id">>;

export const misconfigured = (message: string) => new SwornError("settings", message);

export function providersFrom({ providers = {}, baseUrl, api }: Settings): Map<string, Provider> {
  const all = new Map<string, Provider>();
  for (const [id, row] of Object.entries(ROWS)) all.set(id, { id, catalogue: row.local ? undefined : id, ...row });
  all.set(CUSTOM, { id: CUSTOM, name: "The server at --base-url", api: "chat", key: "SWORN_API_KEY" });
  for (const [id, own] of Object.entries(providers)) {
    const known = all.get(id);
    if (!known && !own.baseUrl) throw misconfigured(`The provider "${id}" in the settings needs a baseUrl.`);
    // A vendor's key goes to another address only if the user names it again beside that address.
    const moved = own.baseUrl && id !== CUSTOM && { key: undefined, auth: undefined };
    const quirks = layered(known?.quirks, own.quirks);
    all.set(id, { id, name: id, api: "chat", ...known, ...moved, ...own, quirks, configured: true });
  }
  if (baseUrl) {
    const custom = all.get(CUSTOM) as Provider;
    all.set(CUSTOM, { ...custom, baseUrl, api: api ?? custom.api, configured: true });
  }
  return all;
}

/** Later quirks win, and so do later fields of the body. */
export function layered(under: Quirks = {}, over: Quirks = {}): Quirks {
  return { ...under, ...over, ...(under.body && over.body && { body: { ...under.body, ...over.body } }) };
}

function fill(template: string, env: Host["env"], usual: string): string | undefined {
  let complete = true;
  const filled = template.replace(
    /\{(\w+)(?:=([\w|]+))?\}/g,
    (_, name: string, only: string | undefined, at: number) => {
      const value = env[name]?.trim() ?? "";
      // Google's location "global" is the absence of one.
      if (!value || value === "global" || only?.split("|").includes(value) === false) complete = false;
      else if (at > 0 && !/^[\w-]+$/.test(value))
        throw misconfigured(`${name} may hold only letters, digits and dashes.`);
      if (at > 0 || value.includes("://")) return value.replace(/\/+$/, "");
      // A bare host takes the scheme and port of the usual address.
      const port = /:\d+$/.test(value) ? "" : (/:\d+/.exec(usual)?.[0] ?? "");
      return `${usual.startsWith("http:") ? "http" : "https"}://${value}${port}`;
    },
  );
  return complete ? filled : undefined;
}

export function baseUrlOf({ id, name, baseUrl }: Provider, env: Host["env"]): string {
  if (!baseUrl) throw misconfigured(`The provider "${id}" has no address. Give one with --base-url.`);
  const templates = [baseUrl].flat();
  const usual = templates.at(-1) ?? "";
  const address = templates.map((template) => fill(template, env, usual)).find(Boolean);
  if (!address) throw misconfigured(`${name} needs ${/\{(\w+)\}/.exec(usual)?.[1]} to be set.`);
  const url = URL.canParse(address) ? new URL(address) : undefined;
  if (url?.username || url?.password || url?.searchParams.has("key")) {
    throw misconfigured("A base URL is recorded, so it may hold no password or key. Put the key in SWORN_API_KEY.");
  }
  if (!url || !/^https?:$/.test(url.protocol)) {
    throw misconfigured(`"${address}" is not a base URL. Write it like http://localhost:8000/v1.`);
  }
  return address.replace(/\/(chat\/completions|responses|messages)?\/*$/, "");
}

/** Throws if the provider needs a key and has none. */
export function keyOf(provider: Provider, host: Host): string | undefined {
  const { id, key: variable, auth } = provider;
  const key = variable && host.use("credentials").get(variable);
  if (key && /[^ -~]/.test(key)) throw misconfigured(`${variable} holds a character that no key has. Set it again.`);
  if (key || !variable || auth || id === CUSTOM) return key || undefined;
  throw misconfigured(`No key for ${id}. Set ${variable}, or choose another model with --model.`);
}
