// Sends a request with the credentials of its provider, and of no other.
import { attempt, endpointOf, keyHeaders } from "../../plugin/exchange.ts";
import { type Codec, codecFor, type Exchange, type Host, type ModelCall, messageOf } from "../../plugin/index.ts";
import { baseUrlOf, CUSTOM, keyOf, misconfigured, type Provider } from "./providers.ts";

export const ownCodecs = (host: Host): Record<string, Codec> =>
  Object.assign({}, ...host.mounted().map(({ codecs }) => codecs));

export function headersFor(provider: Provider, codec: Codec, host: Host) {
  const key = keyOf(provider, host);
  const headers = key ? keyHeaders(key, provider.keyHeader?.toLowerCase() ?? codec.keyHeader) : {};
  const secrets = key ? [key] : [];
  for (const [name, value] of Object.entries(provider.headers ?? {})) {
    const variable = /^\$(\w+)$/.exec(value)?.[1];
    const text = variable ? host.use("credentials").get(variable) : value;
    if (text === undefined) throw misconfigured(`The header ${name} of ${provider.id} needs ${variable} to be set.`);
    headers[name.toLowerCase()] = text;
    if (variable) secrets.push(text);
  }
  return { headers, secrets, hasKey: key !== undefined };
}

async function accessFor(provider: Provider | undefined, codec: Codec, { route, body }: ModelCall, host: Host) {
  // A hook may change a route's address, and a key must not follow it there.
  const home = provider?.id === CUSTOM && !provider.baseUrl ? route.baseUrl : provider && baseUrlOf(provider, host.env);
  if (!provider || !home || new URL(home).origin !== new URL(route.baseUrl).origin) return { headers: {}, secrets: [] };
  const { headers, secrets, hasKey } = headersFor(provider, codec, host);
  if (hasKey || !provider.auth) return { headers, secrets };
  const cloud = await (provider.auth === "aws" ? import("./aws.ts") : import("./google.ts"));
  const signed = await cloud.authorise(host, endpointOf(route, codec), body);
  return { headers: { ...headers, ...signed.headers }, secrets: [...secrets, ...signed.secrets] };
}

export async function send(call: ModelCall, provider: Provider | undefined, host: Host): Promise<Exchange> {
  const codec = await codecFor(call.route.api, ownCodecs(host));
  const access = await accessFor(provider, codec, call, host).catch(messageOf);
  if (typeof access === "string")
    return [{ kind: "failure", body: { code: "auth", message: access, accepted: false } }];
  const patience = host.settings.modelTimeout && host.settings.modelTimeout * 1000;
  const outcome = await attempt({ ...call, ...access, codec, headerTimeoutMs: patience, idleTimeoutMs: patience });
  if (outcome.kind === "failure" && outcome.body.code === "auth" && provider?.key && !provider.auth) {
    outcome.body.message += ` Check ${provider.key}.`;
  }
  return [outcome];
}
