// Writes src/plugins/models/catalogue/ from the data of two MIT-licensed packages:
//   node scripts/catalogue.mjs [VERSION of @earendil-works/pi-ai]
import { execFileSync } from "node:child_process";
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { calcPrice } from "@pydantic/genai-prices";

process.chdir(fileURLToPath(new URL("..", import.meta.url)));
const readJson = (...path) => JSON.parse(readFileSync(join(...path), "utf8"));

const APIS = {
  "openai-completions": "chat",
  "mistral-conversations": "chat",
  "openai-responses": "responses",
  "azure-openai-responses": "responses",
  "anthropic-messages": "messages",
  "google-generative-ai": "gemini",
  "google-vertex": "gemini",
  "bedrock-converse-stream": "converse",
};
/** A provider's names in the two sources, where they are not ours. */
const LIMITS_NAME = { bedrock: "amazon-bedrock", vertex: "google-vertex", vercel: "vercel-ai-gateway" };
const PRICES_NAME = { bedrock: "aws", vertex: "google", xai: "x-ai" };
/** These take every model over one protocol, which for OpenRouter is the one that reports the bill. */
const ONE_API = ["openrouter"];
const RATES = {
  input: "input_mtok",
  output: "output_mtok",
  cacheRead: "cache_read_mtok",
  cacheWrite: "cache_write_mtok",
};

/** In pico-dollars per token. The sources write an unknown rate as zero or less. */
const ratesFrom = (rate) =>
  Object.fromEntries(
    Object.keys(RATES).flatMap((name) => (rate(name) > 0 ? [[name, Math.round(rate(name) * 1e6)]] : [])),
  );

function withTiers(base, tiers) {
  if (!base.input || !base.output) return undefined;
  return tiers.length ? { ...base, tiers: tiers.sort((a, b) => a.above - b.above) } : base;
}

function secondPrice(provider, id) {
  const prices = calcPrice({ input_tokens: 1 }, id, { providerId: PRICES_NAME[provider] ?? provider })?.model.prices;
  if (!prices || Array.isArray(prices)) return undefined; // a list varies with the hour or the date
  const at = (tokens) => (name) => {
    const rate = prices[RATES[name]];
    return rate?.tiers?.findLast(({ start }) => start <= tokens)?.price ?? rate?.base ?? rate;
  };
  const tiers = (prices.input_mtok?.tiers ?? []).map(({ start }) => ({ above: start, ...ratesFrom(at(start)) }));
  return withTiers(ratesFrom(at(0)), tiers);
}

function priceOf(provider, { id, cost, contextWindow }) {
  if (id.endsWith(":free")) return { input: 0, output: 0 };
  const base = ratesFrom((name) => cost[name]);
  const tiers = (cost.tiers ?? []).map((tier) => ({
    above: tier.inputTokensAbove,
    ...base,
    ...ratesFrom((name) => tier[name]),
  }));
  const [first, second] = [withTiers(base, tiers), secondPrice(provider, id)];
  if (!first || first.tiers) return first ?? second;
  // The second source adds the long-context tiers that the first lacks.
  const reachable = (second?.tiers ?? []).filter(({ above }) => above < contextWindow);
  return withTiers(
    first,
    reachable.filter((tier) => tier.input >= first.input && tier.output >= first.output),
  );
}

function traitsOf({ id, input, reasoning, compat = {} }, api, adaptive) {
  const claude = id.includes("claude");
  const toggled = api === "chat" && ["deepseek", "zai"].includes(compat.thinkingFormat);
  const traits = {
    "text-only": !input.includes("image"),
    "no-reasoning": api === "responses" && !reasoning,
    adaptive: api === "messages" && compat.forceAdaptiveThinking,
    "converse-adaptive": api === "converse" && adaptive.some((name) => id.includes(name)),
    "cache-points": api === "converse" && claude,
    "cache-field": api === "chat" && claude,
    "thinking-budget": compat.thinkingConfig === "budget",
    "no-call-ids": compat.requiresToolCallId === false,
    "reasoning-switch": compat.thinkingFormat === "together",
    "thinking-switch": toggled && compat.supportsReasoningEffort === false,
    "thinking-effort": toggled && compat.supportsReasoningEffort !== false,
    "reasoning-required": compat.requiresReasoningContentOnAssistantMessages,
    "unsigned-reasoning": compat.allowEmptySignature,
    "no-reasoning-back": compat.supportsReasoningReplay === false,
  };
  const names = Object.keys(traits).filter((name) => traits[name]);
  return names.length ? names : undefined;
}

/** `null` marks a level that the model refuses, and the two highest must be named to count. */
function effortsOf({ id, reasoning, thinkingLevelMap: words = {} }, api) {
  // On Bedrock each vendor has its own fields for effort, and only Anthropic's are known here.
  if (!reasoning || (api === "converse" && !id.includes("claude"))) return { efforts: [] };
  const usual = ["off", "minimal", "low", "medium", "high"].filter((level) => words[level] !== null);
  const efforts = [...usual, ...["xhigh", "max"].filter((level) => words[level])];
  const renamed = efforts.flatMap((level) =>
    level !== "off" && (words[level] ?? level) !== level ? [[level, words[level]]] : [],
  );
  return { efforts, quirks: renamed.length ? { efforts: Object.fromEntries(renamed) } : undefined };
}

function generate(source) {
  const modelsOf = (name) =>
    Object.values(readJson(source, "dist/providers/data", `${name}.json`))
      .flatMap(Object.values)
      .filter((model) => model.type === "chat" && APIS[model.api]);
  const adaptive = modelsOf("anthropic").flatMap((model) => (model.compat?.forceAdaptiveThinking ? model.id : []));
  const credited = [source, "node_modules/@pydantic/genai-prices"].map((folder) => readJson(folder, "package.json"));
  const credit = `From the data of ${credited.map((p) => `${p.name} ${p.version} (${p.license})`).join(" and ")}`;

  for (const [provider, row] of Object.entries(readJson("src/plugins/models/providers.json"))) {
    if (row.local || row.catalogue) continue;
    const lines = modelsOf(LIMITS_NAME[provider] ?? provider).map((model) => {
      const api = ONE_API.includes(provider) ? row.api : APIS[model.api];
      const traits = traitsOf(model, api, adaptive);
      const { efforts, quirks } = effortsOf(model, api);
      const entry = {
        api: api === row.api ? undefined : api,
        contextWindow: model.contextWindow,
        maxOutput: model.maxTokens,
        price: priceOf(provider, model),
        // Adaptive thinking has no level below "low".
        efforts: traits?.some((name) => name.endsWith("adaptive"))
          ? efforts.filter((level) => level !== "minimal")
          : efforts,
        traits,
        quirks,
      };
      return `${JSON.stringify(model.id)}:${JSON.stringify(entry)}`;
    });
    const text = `{"credit":${JSON.stringify(credit)},"models":{\n${lines.sort().join(",\n")}\n}}\n`;
    writeFileSync(`src/plugins/models/catalogue/${provider}.generated.json`, text);
    console.log(`${provider}: ${lines.length} models`);
  }
}

const folder = mkdtempSync(join(tmpdir(), "sworn-catalogue-"));
try {
  // Only the package's data is read, so it is unpacked without its dependencies, and none of its code runs.
  const name = `@earendil-works/pi-ai@${process.argv[2] ?? "latest"}`;
  const archive = execFileSync("npm", ["pack", "--silent", name], { cwd: folder, encoding: "utf8" }).trim();
  execFileSync("tar", ["xzf", archive], { cwd: folder });
  generate(join(folder, "package"));
} finally {
  rmSync(folder, { recursive: true, force: true });
}
