// The guide from no model to a model: a provider and its key, or a server.
import { messageOf, SwornError } from "../../core/errors.ts";
import type { ModelDirectory, ProviderInfo } from "../../plugin/models.ts";
import { connectable, keepKey, saveServer, saveSetting, serverUrl } from "../live/connect.ts";
import type { LocalLive } from "../live/local.ts";
import type { Ask } from "./dialog.ts";
import { dim, plain, red, safe, wrap } from "./style.ts";

const WELCOME = "Choose a provider and paste its key, or use a server of your own.";

const paragraph =
  (text: string, style = plain) =>
  (width: number) =>
    wrap(style(safe(text)), width);

/** Returns what to tell the user, or undefined if they left. */
export async function connectModel(live: LocalLive, ask: Ask): Promise<string | undefined> {
  const { session, agent } = live;
  const directory = session.find("models");
  if (!directory) throw new SwornError("usage", "This profile has no list of models. Choose one with --model.");
  const details = { ready: "ready", local: "on this machine, no key" };
  const choices = (await connectable(directory)).map((provider) => ({
    label: provider.name,
    detail: provider.status === "unset" ? provider.key : details[provider.status],
    provider: provider as ProviderInfo | undefined,
  }));
  choices.splice(3, 0, { label: "A server of my own", detail: "local or remote, by its address", provider: undefined });
  const first = (await live.info()).route === undefined;
  let problem = "";
  for (;;) {
    const body = problem ? paragraph(problem, red) : paragraph(WELCOME);
    const chosen = (await ask({ title: "Connect a model", body, choices }))?.choice;
    if (!chosen) return undefined;
    try {
      const model = await (chosen.provider
        ? fromProvider(chosen.provider, live, ask)
        : fromServer(directory, live, ask));
      if (!model) continue;
      await session.main.setModel(model);
      if (first) saveSetting(agent.paths, ["model"], model);
      return `Connected to ${model}. /model chooses another.`;
    } catch (error) {
      problem = messageOf(error);
    }
  }
}

async function fromProvider(provider: ProviderInfo, { session, agent }: LocalLive, ask: Ask) {
  const { id, name, key, status } = provider;
  if (status !== "local" && key) {
    const note = `It is saved as ${key} in ${agent.paths.data}, for you alone. Commands in the sandbox cannot read it.`;
    const placeholder = status === "ready" ? "Paste a new key, or leave this empty" : "Paste the key";
    const typed = await ask({ title: `Key for ${name}`, body: paragraph(note, dim), typing: "secret", placeholder });
    if (!typed) return undefined;
    if (typed.text) {
      keepKey(agent.paths, key, typed.text);
      await session.reload();
    }
  }
  if (provider.default) return provider.default;
  const models = (await session.find("models")?.list({ provider: id })) ?? [];
  const ids = models.map(({ choice }) => choice.slice(id.length + 1));
  const model = await chooseModel(ids, name, ask);
  return model && `${id}/${model}`;
}

async function fromServer(directory: ModelDirectory, { session, agent }: LocalLive, ask: Ask) {
  const body = paragraph("Any server that speaks OpenAI's chat protocol.", dim);
  const placeholder = "http://localhost:8080/v1";
  const typed = await ask({ title: "The server's address", body, typing: "text", placeholder });
  if (!typed?.text) return undefined;
  const baseUrl = serverUrl(typed.text);
  const model = await chooseModel(await directory.servedAt(baseUrl), baseUrl, ask);
  if (!model) return undefined;
  const id = saveServer(agent.paths, session.settings, baseUrl);
  await session.reload();
  return `${id}/${model}`;
}

async function chooseModel(ids: string[], server: string, ask: Ask): Promise<string | undefined> {
  if (ids.length === 1) return ids[0];
  if (ids.length) return (await ask({ title: "Model", choices: ids.map((label) => ({ label })) }))?.choice?.label;
  const body = paragraph(`${server} gave no list of models. Is it running? If so, name the model.`);
  return (await ask({ title: "Model", body, typing: "text", placeholder: "The model's id" }))?.text || undefined;
}
