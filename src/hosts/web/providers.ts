// Provider set-up. A key goes in, and never comes out.
import { existsSync } from "node:fs";
import { join } from "node:path";
import { Hono } from "hono";
import * as z from "zod/mini";
import { SwornError } from "../../plugin/index.ts";
import type { ModelDirectory } from "../../plugin/models.ts";
import type { Agent } from "../../sdk/agent.ts";
import { readSettings } from "../../settings/read.ts";
import { connectable, keepKey, saveServer, saveSetting, serverUrl } from "../live/connect.ts";
import { bodyOf } from "./input.ts";

/** A provider's id, or else the address of a server. */
const place = { provider: z.optional(z.string()), baseUrl: z.optional(z.string()) };
const choice = { ...place, model: z.string().check(z.minLength(1)), key: z.optional(z.string()) };

export function providers(home: Agent) {
  // The plugins are mounted afresh each time, so that they see what has just been saved.
  const using = <T>(job: (models: ModelDirectory) => Promise<T>) => home.withSeams((seams) => job(seams.use("models")));

  async function withProvider(id: string, model: string, key: string | undefined): Promise<string> {
    const provider = (await using(connectable)).find((known) => known.id === id);
    if (!provider) throw new SwornError("usage", `There is no provider "${id}".`);
    if (key) {
      if (!provider.key) throw new SwornError("usage", `${provider.name} takes no key.`);
      keepKey(home.paths, provider.key, key);
    }
    return model.startsWith(`${id}/`) ? model : `${id}/${model}`;
  }

  async function withServer(baseUrl: string, model: string, key: string | undefined): Promise<string> {
    const file = join(home.paths.config, "config.jsonc");
    return `${saveServer(home.paths, existsSync(file) ? readSettings(file) : {}, serverUrl(baseUrl), key)}/${model}`;
  }

  return new Hono()
    .get("/", async (c) => c.json(await using(connectable)))
    .post("/models", async (c) => {
      const { provider, baseUrl = "" } = await bodyOf(c, place);
      if (!provider) return c.json(await using((models) => models.servedAt(serverUrl(baseUrl))));
      return c.json((await using((models) => models.list({ provider }))).map((model) => model.choice));
    })
    .post("/", async (c) => {
      const { provider, baseUrl = "", model: named, key } = await bodyOf(c, choice);
      const model = await (provider ? withProvider(provider, named, key) : withServer(baseUrl, named, key));
      saveSetting(home.paths, ["model"], model);
      return c.json({ model });
    });
}
