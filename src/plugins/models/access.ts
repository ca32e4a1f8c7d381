// Sends a request with the credentials of its provider, and of no other.
import { attempt, endpointOf, keyHeaders } from "../../plugin/exchange.ts";
import {
  type Codec,
  codecFor,
  type Host,
  type Model,
  type ModelCall,
  messageOf,
  oncePer,
  type Route,
} from "../../plugin/index.ts";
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

/** A hook may change a route's address, and a key must not follow it there. */
function isHome(provider: Provider, { baseUrl }: Route, host: Host): boolean {
  const home = provider.id === CUSTOM && !provider.baseUrl ? baseUrl : baseUrlOf(provider, host.env);
  return new URL(home).origin === new URL(baseUrl).origin;
}

export function sender(host: Host, providers: Map<string, Provider>): Model["send"] {
  const ownerOf = oncePer((route: Route) => {
    const provider = providers.get(route.provider);
    return provider && isHome(provider, route, host) ? provider : undefined;
  });
  const codecOf = oncePer((route: Route) => codecFor(route.api, ownCodecs(host)));

  async function accessFor(codec: Codec, { route, body }: ModelCall) {
    const provider = ownerOf(route);
    if (!provider) return { headers: {}, secrets: [] };
    const { headers, secrets, hasKey } = headersFor(provider, codec, host);
    if (hasKey || !provider.auth) return { headers, secrets };
    const cloud = await (provider.auth === "aws" ? import("./aws.ts") : import("./google.ts"));
    const signed = await cloud.authorise(host, endpointOf(route, codec), body);
    return { headers: { ...headers, ...signed.headers }, secrets: [...secrets, ...signed.secrets] };
  }

  return async (call) => {
    const codec = await codecOf(call.route);
    const access = await accessFor(codec, call).catch(messageOf);
    if (typeof access === "string")
      return [{ kind: "failure", body: { code: "auth", message: access, accepted: false } }];
    const patience = host.settings.modelTimeout && host.settings.modelTimeout * 1000;
    const outcome = await attempt({ ...call, ...access, codec, headerTimeoutMs: patience, idleTimeoutMs: patience });
    const provider = providers.get(call.route.provider);
    if (outcome.kind === "failure" && outcome.body.code === "auth" && provider?.key && !provider.auth)
      outcome.body.message += ` Check ${provider.key}.`;
    return [outcome];
  };
}
