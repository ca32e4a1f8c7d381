// What a first run saves, so that the next needs no set-up.
import { existsSync, readFileSync, realpathSync, statSync } from "node:fs";
import { join } from "node:path";
import { applyEdits, modify } from "jsonc-parser";
import { type Json, type Paths, type Settings, SwornError } from "../../plugin/index.ts";
import { saveKey } from "../../plugin/keys.ts";
import type { ModelDirectory, ProviderInfo } from "../../plugin/models.ts";
import { replaceFile } from "../../plugin/own-file.ts";

/** Changes one of the user's settings, and keeps the file's comments, its mode and a link to it. */
export function saveSetting(paths: Paths, path: string[], value: Json): void {
  const named = join(paths.config, "config.jsonc");
  const file = existsSync(named) ? realpathSync(named) : undefined;
  const text = file ? new TextDecoder().decode(readFileSync(file)) : "{}\n";
  const edits = modify(text, path, value, { formattingOptions: { insertSpaces: true, tabSize: 2 } });
  replaceFile(file ?? named, applyEdits(text, edits), file ? statSync(file).mode & 0o777 : undefined);
}

/** The base URL that the user means by `localhost:8080` or `https://host/v1/`. */
export function serverUrl(typed: string): string {
  const text = typed.includes("://") ? typed : `http://${typed}`;
  const url = URL.canParse(text) ? new URL(text) : undefined;
  if (!url || !/^https?:$/.test(url.protocol) || url.username || url.password) {
    throw new SwornError(
      "usage",
      "That is not a server's address. Write it as http://localhost:8080/v1, with no password.",
    );
  }
  return url.origin + (url.pathname.replace(/\/+$/, "") || "/v1");
}

/** `custom` stands for `--base-url`, which is not saved. */
export const connectable = async (directory: ModelDirectory): Promise<ProviderInfo[]> =>
  (await directory.providers()).filter(({ id }) => id !== "custom");

/** The environment wins over a saved key, so a key that would go unused is refused. */
export function keepKey(paths: Paths, variable: string, key: string): void {
  if (process.env[variable] !== undefined) {
    const advice = "Unset it and start again, or leave the key empty.";
    throw new SwornError("usage", `${variable} is set in the environment, and would be used instead. ${advice}`);
  }
  saveKey(paths, variable, key);
}

/** Saves a server as a provider, and returns the provider's id. */
export function saveServer(paths: Paths, { providers = {} }: Settings, baseUrl: string, key?: string): string {
  let id = "local";
  for (let count = 2; providers[id] && providers[id]?.baseUrl !== baseUrl; count++) id = `local${count}`;
  const variable = `SWORN_${id.toUpperCase()}_API_KEY`;
  if (key) keepKey(paths, variable, key);
  saveSetting(paths, ["providers", id, "baseUrl"], baseUrl);
  if (key) saveSetting(paths, ["providers", id, "key"], variable);
  return id;
}
