// Provider set-up. A key goes in, and never comes out.
import { existsSync } from "node:fs";
import { join } from "node:path";
import { Hono } from "hono";
import * as z from "zod/mini";
import { SwornError } from "../../plugin/index.ts";
import { saveKey } from "../../plugin/keys.ts";
import type { ModelDirectory } from "../../plugin/models.ts";
import type { Agent } from "../../sdk/agent.ts";
import { readSettings } from "../../settings/read.ts";
import { saveServer, saveSetting, serverUrl } from "../live/connect.ts";
import { parsed } from "./input.ts";

/** A provider's id, or else the address of a server. */
const place = { provider: z.optional(z.string()), baseUrl: z.optional(z.string()) };
const choice = z.strictObject({ ...place, model: z.string().check(z.minLength(1)), key: z.optional(z.string()) });

export function providers(home: Agent) {
  // The plugins are mounted afresh each time, so that they see what has just been saved.
  const using = <T>(job: (models: ModelDirectory) => Promise<T>) => home.withSeams((seams) => job(seams.use("models")));
  const listed = async () => (await using((models) => models.providers())).filter(({ id }) => id !== "custom");

  async function withProvider(id: string, model: string, key: string | undefined): Promise<string> {
    const provider = (await listed()).find((known) => known.id === id);
    if (!provider) throw new SwornError("usage", `There is no provider "${id}".`);
    if (key) {
      if (!provider.key) throw new SwornError("usage", `${provider.name} takes no key.`);
      if (process.env[provider.key] !== undefined) {
        const advice = "Unset it and start sworn web again, or leave the key empty.";
        throw new SwornError(
          "usage",
          `${provider.key} is set in the environment, and would be used instead. ${advice}`,
        );
      }
      saveKey(home.paths, provider.key, key);
    }
    return model.startsWith(`${id}/`) ? model : `${id}/${model}`;
  }

  async function withServer(baseUrl: string, model: string, key: string | undefined): Promise<string> {
    const file = join(home.paths.config, "config.jsonc");
    const id = saveServer(home.paths, existsSync(file) ? readSettings(file) : {}, serverUrl(baseUrl));
    if (key) {
      const variable = `SWORN_${id.toUpperCase()}_API_KEY`;
      saveKey(home.paths, variable, key);
      saveSetting(home.paths, ["providers", id, "key"], variable);
    }
    return `${id}/${model}`;
  }

  return new Hono()
    .get("/", async (c) => c.json(await listed()))
    .post("/models", async (c) => {
      const { provider, baseUrl = "" } = parsed(z.strictObject(place), await c.req.json());
      if (!provider) return c.json(await using((models) => models.servedAt(serverUrl(baseUrl))));
      return c.json((await using((models) => models.list({ provider }))).map((model) => model.choice));
    })
    .post("/", async (c) => {
      const { provider, baseUrl = "", model: named, key } = parsed(choice, await c.req.json());
      const model = await (provider ? withProvider(provider, named, key) : withServer(baseUrl, named, key));
      saveSetting(home.paths, ["model"], model);
      return c.json({ model });
    });
}
