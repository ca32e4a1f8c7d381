// From a choice such as `provider/id:effort` to the route that is recorded.
import { codecFor, EFFORTS, type Host, type Price, type Quirks, type Route, USUAL_OUTPUT } from "../../plugin/index.ts";
import { parsePrice } from "../../plugin/price.ts";
import { headersFor, ownCodecs } from "./access.ts";
import profiles from "./profiles.json" with { type: "json" };
import { baseUrlOf, CUSTOM, layered, type ModelRow, misconfigured, type Provider } from "./providers.ts";
import traits from "./traits.json" with { type: "json" };

type Providers = ReadonlyMap<string, Provider>;

interface Choice {
  provider: Provider;
  /** Undefined leaves it to the provider. */
  model?: string;
}

const USUAL_WINDOW = 128_000;
/** A higher cap would only enlarge the sum that a budget sets aside for each call. */
const HIGHEST_OUTPUT = 64_000;
const LEVELS: readonly string[] = EFFORTS;
const TRAITS = traits as Record<string, { quirks: Quirks }>;

/** Rows of the catalogue, or else what the server says. Neither loads until it is needed. */
export async function rowsOf(provider: Provider, host: Host): Promise<Map<string, ModelRow> | undefined> {
  if (provider.catalogue) return (await import("./catalogue.ts")).catalogueOf(provider);
  return (await import("./served.ts")).servedBy(provider, host);
}

export async function resolve(host: Host, providers: Providers, given?: string, recorded?: Route): Promise<Route> {
  const { settings } = host;
  const [, name = "", suffix] =
    new RegExp(`^(.*?)(?::(${LEVELS.join("|")}))?$`, "s").exec((given ?? settings.model ?? "").trim()) ?? [];
  const { provider, model: named } = await choose(host, providers, name, given === undefined, recorded);
  const baseUrl = baseUrlOf(provider, host.env);
  // So that a missing key is an error before anything is recorded.
  headersFor(provider, await codecFor(provider.api, ownCodecs(host)), host);
  const model = named ?? provider.default ?? (await onlyModel(provider, host));
  const before = recorded?.provider === provider.id && recorded.model === model ? recorded : undefined;
  const row = await describe(host, provider, model);

  const api = row.api ?? provider.api;
  const contextWindow = row.contextWindow ?? before?.contextWindow ?? USUAL_WINDOW;
  // Messages needs a cap. Elsewhere the server's own is best, when the model's is unknown.
  const cap = row.maxOutput ?? (api === "messages" ? Math.min(USUAL_OUTPUT, Math.ceil(contextWindow / 4)) : undefined);
  const flagged = given === undefined || before ? settings.price : undefined;
  const asked = given === undefined ? (settings.effort ?? suffix) : (suffix ?? before?.effort ?? settings.effort);
  return {
    provider: provider.id,
    model,
    api,
    baseUrl,
    contextWindow,
    maxOutput: cap,
    effort: nearestEffort(asked ?? before?.effort, row.efforts),
    price: priceFor(flagged ?? row.price ?? settings.price ?? before?.price, row.quirks),
    quirks: JSON.parse(JSON.stringify(row.quirks)),
    prompt: row.prompt,
    promote: row.promote,
  };
}

async function choose(
  host: Host,
  providers: Providers,
  name: string,
  fromSettings: boolean,
  recorded?: Route,
): Promise<Choice> {
  const configured = providers.get(CUSTOM) as Provider;
  const resumed = recorded?.provider === CUSTOM && !configured.baseUrl;
  const custom = resumed
    ? { ...configured, baseUrl: recorded.baseUrl, api: host.settings.api ?? recorded.api }
    : configured;
  const [, prefix = "", rest] = /^([^/]*)(?:\/(.+))?$/s.exec(name) ?? [];
  const provider = prefix === CUSTOM ? custom : providers.get(prefix);

  // Beside a base URL, the slash in `openai/gpt-oss-20b` is part of the id.
  if (host.settings.baseUrl && (fromSettings || name === host.settings.model) && prefix !== CUSTOM) {
    return { provider: custom, model: name || (recorded?.provider === CUSTOM ? recorded.model : undefined) };
  }
  if (provider) return { provider, model: rest };
  const current = recorded && (recorded.provider === CUSTOM ? custom : providers.get(recorded.provider));
  if (!name && recorded) {
    if (current) return { provider: current, model: recorded.model };
    throw misconfigured(
      `This session used the provider "${recorded.provider}", which is not set up. Choose a model with --model.`,
    );
  }
  if (name && custom.baseUrl && (!current || current === custom)) return { provider: custom, model: name };

  const hasKey = ({ key }: Provider) => key !== undefined && host.use("credentials").get(key) !== undefined;
  for (const candidate of [...(current ? [current] : []), ...providers.values()]) {
    if (!name && candidate.default && hasKey(candidate)) return { provider: candidate };
    if (!name || !candidate.catalogue || !hasKey(candidate)) continue;
    if ((await rowsOf(candidate, host))?.has(name)) return { provider: candidate, model: name };
  }
  if (name)
    throw misconfigured(
      `No provider that is set up has the model "${name}". Write it as provider/id: see sworn models.`,
    );
  if (custom.baseUrl) return { provider: custom };
  throw misconfigured(
    "No model is connected. Set a key such as ANTHROPIC_API_KEY, OPENAI_API_KEY, GEMINI_API_KEY or OPENROUTER_API_KEY, " +
      "or name a server with --model ollama/ID or --base-url URL --model ID. sworn models lists the choices.",
  );
}

async function onlyModel(provider: Provider, host: Host): Promise<string> {
  const ids = [...((await rowsOf(provider, host))?.keys() ?? [])];
  if (ids.length === 1 && ids[0]) return ids[0];
  const offer = ids.length
    ? `has ${ids.slice(0, 8).join(", ")}${ids.length > 8 ? " and more" : ""}`
    : "lists none. Is it running?";
  throw misconfigured(
    `Choose a model with --model ${provider.id === CUSTOM ? "" : `${provider.id}/`}ID. ${provider.name} ${offer}`,
  );
}

function givenWindow({ settings, env }: Host): number | undefined {
  const text = env.SWORN_CONTEXT_WINDOW?.trim();
  if (settings.contextWindow || !text) return settings.contextWindow;
  if (/^[1-9]\d{0,8}$/.test(text)) return Number(text);
  throw misconfigured(`SWORN_CONTEXT_WINDOW is "${text}". Set it to a number of tokens, such as 32000.`);
}

const matches = (pattern: string, name: string): boolean =>
  new RegExp(`^${pattern.replace(/[^\w*]/g, "\\$&").replace(/\*+/g, ".*")}$`, "i").test(name);

/** Layers, from general to particular: the catalogue or server, built-in profiles, then the user's words. */
async function describe(host: Host, provider: Provider, model: string): Promise<ModelRow> {
  const matching = (rows: (ModelRow & { match: string })[] = []) =>
    rows.filter(({ match }) => matches(match, `${provider.id}/${model}`));
  const own = provider.models?.[model] ?? {};
  const users = [...matching(host.settings.modelProfiles), own];
  const window = givenWindow(host);
  const isKnown = window || users.some((row) => row.contextWindow);
  const rows = provider.catalogue || !isKnown ? await rowsOf(provider, host) : undefined;
  const listed = { ...(rows?.get(own.like ?? model) ?? rows?.get(`${model}:latest`)) };
  // The flag can narrow a known window, but not widen it.
  listed.contextWindow = listed.contextWindow
    ? Math.min(listed.contextWindow, host.settings.contextWindow ?? Infinity)
    : window;
  listed.maxOutput &&= Math.min(listed.maxOutput, HIGHEST_OUTPUT, Math.ceil((listed.contextWindow ?? Infinity) / 4));

  const named = [...(provider.traits ?? []), ...(listed.traits ?? [])].map((name) => TRAITS[name] ?? {});
  const layers: ModelRow[] = [...named, listed, ...matching(profiles), { quirks: provider.quirks }, ...users];
  const row: ModelRow = {};
  for (const layer of layers) Object.assign(row, layer, { quirks: layered(row.quirks, layer.quirks) });
  return row;
}

/** The lowest effort that the model takes at or above the one asked for, else its highest. */
function nearestEffort(asked: string | undefined, offered: readonly string[] | undefined): string | undefined {
  if (asked !== undefined && !LEVELS.includes(asked)) {
    throw misconfigured(`"${asked}" is not an effort. Choose one of ${LEVELS.join(", ")}.`);
  }
  if (!offered) return asked;
  const taken = LEVELS.filter((level) => offered.includes(level));
  return taken.find((level) => LEVELS.indexOf(level) >= LEVELS.indexOf(asked ?? "medium")) ?? taken.at(-1);
}

/** An hour's cache costs twice the input rate. It is priced only when asked for, since a reserve takes the highest rate. */
function priceFor(given: Price | string | undefined, quirks: Quirks | undefined): Price | undefined {
  const price = typeof given === "string" ? parsePrice(given) : given;
  if (!price || quirks?.cache !== "hour") return price;
  const hourly = <R extends { input: number }>(rates: R) => ({ ...rates, cacheWriteHour: 2 * rates.input });
  return { ...hourly(price), tiers: price.tiers?.map(hourly) };
}
