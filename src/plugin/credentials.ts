import { existsSync } from "node:fs";
import { type Credentials, SwornError } from "../core/index.ts";
import { keyFile, savedKey, savedKeys } from "./keys.ts";
import type { Paths } from "./paths.ts";

const SECRET_NAME =
  /(^|_)(KEY|PASS|PAT|AUTH)$|_PWD$|(APIKEY|TOKEN|SECRET|PASSWORD|PASSWD|PASSPHRASE|CREDENTIALS?)$|(^|_)(SECRET_KEY|API_KEY|BEARER_TOKEN)_|^SWORN_POSTGRES_URL$/i;
const PUBLIC_NAME = /(^|_)(PUBLIC|PUBLISHABLE|GPG)_KEY$|_(FILE|PATH|DIR)$/i;
const URL_PASSWORD = /^[\w+.-]+:\/\/[^/:@]*:([^/@]+)@/;

/** Masking `postgres` or `development` would damage ordinary text, and hide nothing that could not be guessed. */
function worthMasking(value: string): boolean {
  if (value.length < 12 || (value.startsWith("/") && existsSync(value))) return false;
  return value.length >= 20 || /\d/.test(value);
}

/** Keys from the environment, else from those that the user saved. A project's files are never a source. */
export function credentialsFrom(env: Record<string, string | undefined>, paths: Paths): Credentials {
  // Reading `process.env` is slow, so it is copied once.
  const variables = Object.entries(env).flatMap(([name, value]) => (value === undefined ? [] : { name, value }));
  const used = new Map<string, string>();
  const isSecret = (name: string) => used.has(name) || (SECRET_NAME.test(name) && !PUBLIC_NAME.test(name));
  let known: string[] | undefined;

  function secrets(): string[] {
    if (known) return known;
    const values = variables.flatMap(({ name, value }) => [
      isSecret(name) ? value.trim() : undefined,
      URL_PASSWORD.exec(value)?.[1],
    ]);
    const all = new Set([...values, ...used.values(), ...savedKeys(paths)]);
    known = [...all].filter((value): value is string => value !== undefined && worthMasking(value));
    return known;
  }

  return {
    secrets,
    get(name) {
      const key = (env[name] ?? savedKey(paths, name))?.trim();
      if (key === "") {
        const fix =
          env[name] === undefined ? `Put the key in ${keyFile(paths, name)}` : "Set it to the key, or unset it";
        throw new SwornError("settings", `${name} is empty. ${fix}.`);
      }
      if (key !== undefined && used.get(name) !== key) {
        used.set(name, key);
        known = undefined;
      }
      return key;
    },
    environment() {
      const kept = variables.filter(({ name, value }) => !isSecret(name) && !secrets().includes(value.trim()));
      return Object.fromEntries(kept.map(({ name, value }) => [name, value]));
    },
  };
}
