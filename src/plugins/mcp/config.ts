// One server's entry, as other agents write it too. Keys that are theirs alone are passed over.
import { existsSync } from "node:fs";
import { resolve } from "node:path";
import * as z from "zod/mini";
import type { Host } from "../../plugin/index.ts";

const text = z.optional(z.string());
const scalar = z.pipe(z.union([z.string(), z.number(), z.boolean()], "expected text"), z.transform(String));
const texts = z._default(z.record(z.string(), scalar), {});

const schema = z.object({
  type: z.optional(z.enum(["stdio", "http", "streamable-http", "streamablehttp", "sse"], "write stdio, http or sse")),
  command: text,
  args: z._default(z.array(scalar, "expected a list"), []),
  env: texts,
  cwd: text,
  url: text,
  headers: texts,
  /** Seconds. */
  startTimeout: z._default(z.number().check(z.positive(), z.lte(86_400)), 30),
  callTimeout: z._default(z.number().check(z.positive(), z.lte(86_400)), 600),
  oauth: z._default(
    z.object({
      grant: z.optional(z.enum(["authorization_code", "client_credentials"])),
      clientId: text,
      clientSecret: text,
      clientMetadataUrl: text,
      privateKey: text,
      algorithm: text,
      scope: text,
      callbackPort: z.optional(z.int()),
    }),
    {},
  ),
});

export type ServerConfig = z.infer<typeof schema>;

/** Fills `${NAME}`, `${env:NAME}` and `${NAME:-default}`. */
function expand(value: unknown, env: Host["env"]): unknown {
  if (Array.isArray(value)) return value.map((item) => expand(item, env));
  if (typeof value === "object" && value)
    return Object.fromEntries(Object.entries(value).map(([key, inner]) => [key, expand(inner, env)]));
  if (typeof value !== "string") return value;
  const asked = /\$\{input:[^}]*\}/.exec(value);
  if (asked) throw new Error(`only an editor can fill ${asked[0]}. Put the value in a variable, and write \${NAME}`);
  return value.replace(/\$\{(?:env:)?(\w+)(?::-([^}]*))?\}/g, (_, name: string, fallback?: string) => {
    const filled = env[name] || (fallback ?? env[name]);
    if (filled === undefined) throw new Error(`it needs the variable ${name}. Set it, or write \${${name}:-default}`);
    return filled;
  });
}

export function configOf(name: string, { settings, env, cwd, paths }: Host): ServerConfig {
  const given = expand(settings.mcpServers?.[name], {
    ...env,
    SWORN_PROJECT: cwd,
    workspaceFolder: cwd,
    userHome: paths.home,
  });
  const { type, ...rest } = { ...(given as { type?: unknown }) };
  const { data, error } = schema.safeParse({
    ...rest,
    type:
      String(type ?? "")
        .trim()
        .toLowerCase() || undefined,
  });
  if (error) throw new Error(error.issues.map(({ path, message }) => `${path.join(".")}: ${message}`).join("; "));
  if (!data.command === !data.url) throw new Error('its entry needs either a "command" or a "url"');
  if (data.url && !(URL.canParse(data.url) && /^https?:/i.test(data.url)))
    throw new Error("its url is not an http(s) URL");
  return data;
}

/**
 * The folders that a program's arguments end with, or else the working folder. Some servers take the roots in place of
 * their arguments, and one that was given a folder of notes must not get the project for it.
 */
export function rootsOf({ args, cwd = "." }: ServerConfig, host: Host): string[] {
  const paths = args.map((arg) =>
    resolve(
      host.cwd,
      cwd,
      arg.replace(/^~(?=\/|$)/, () => host.paths.home),
    ),
  );
  const named = paths.slice(paths.findLastIndex((path) => !existsSync(`${path}/`)) + 1);
  return named.length ? named : [host.cwd];
}
