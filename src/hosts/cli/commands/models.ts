import type { Command } from "commander";
import { oneLine, SwornError } from "../../../plugin/index.ts";
import type { ModelDirectory, ModelInfo } from "../../../plugin/models.ts";
import { formatPrice } from "../../../plugin/price.ts";
import { type AgentFlags, agentFrom, withFolderFlag } from "../flags.ts";
import { printJson, printTable, warn } from "../output.ts";

type Flags = AgentFlags & { all?: boolean; local?: boolean; providers?: boolean; json?: boolean };

const row = ({ choice, contextWindow, price, efforts }: ModelInfo) => [
  oneLine(choice),
  contextWindow ? `${Math.round(contextWindow / 1000)}k` : "unknown",
  price ? formatPrice(price) : "unknown",
  efforts?.join(" ") ?? "",
];

async function show(directory: ModelDirectory, search: string, flags: Flags): Promise<void> {
  const providers = await directory.providers();
  const listProviders = () =>
    printTable([
      ["PROVIDER", "NAME", "KEY", "STATUS"],
      ...providers.map(({ id, name, key = "", status }) => [id, name, key, status === "unset" ? "not set up" : status]),
    ]);
  if (flags.providers) return flags.json ? providers.forEach(printJson) : listProviders();

  const named = providers.find(({ id }) => id === (search || (flags.baseUrl && "custom")));
  const listed = await directory.list({ provider: named?.id, all: flags.all || !!search, local: flags.local });
  const models = named ? listed : listed.filter(({ choice }) => choice.toLowerCase().includes(search.toLowerCase()));
  if (!models.length && (named || search)) {
    throw new SwornError(
      "not_found",
      named ? `${named.name} lists no models. Is it running?` : `No model matches "${search}".`,
    );
  }
  if (flags.json) return models.forEach(printJson);
  if (models.length) printTable([["MODEL", "CONTEXT", "PER MILLION TOKENS", "EFFORT"], ...models.map(row)]);
  else {
    listProviders();
    warn("\nNo provider is set up. Set one of these keys, or look for local servers with sworn models --local.");
  }
  if (named?.problem) warn(named.problem);
}

export default function (command: Command): void {
  withFolderFlag(command)
    .description("list the models that you can use")
    .argument("[search]", "a provider, or part of a model's name", "")
    .option("--all", "of providers with no key too")
    .option("--local", "look for Ollama, llama.cpp, vLLM and LM Studio at their usual ports")
    .option("--providers", "list providers and their keys instead")
    .option("--base-url <url>", "ask this server")
    .option("--api <protocol>", "that server's protocol")
    .option("--json", "one a line")
    .action(async (search: string, flags: Flags) =>
      (await agentFrom(flags)).withSeams((seams) => show(seams.use("models"), search, flags)),
    );
}
