import {
  extractWWWAuthenticateParams,
  type FetchLike,
  SSEClientTransport,
  StreamableHTTPClientTransport,
  type Transport,
} from "@modelcontextprotocol/client";
import { plainFetch } from "../../plugin/fetch.ts";
import type { ServerConfig } from "./config.ts";
import type { Account } from "./oauth.ts";

export function httpTransport({ url = "", type, headers }: ServerConfig, account: Account): Transport {
  const address = new URL(url);
  const fetch: FetchLike = async (target, init) => {
    // The configured headers are for the server alone, and not for whoever it names to sign in with.
    if (new URL(target).origin !== address.origin) return plainFetch(target, init);
    const all = new Headers(headers);
    for (const [name, value] of new Headers(init?.headers)) all.set(name, value);
    const response = await plainFetch(target, { ...init, headers: all });
    const challenge = extractWWWAuthenticateParams(response);
    if (response.status === 401 || challenge.error === "insufficient_scope") account.challenged(challenge);
    else if (response.ok && init?.method === "POST") account.refused = false;
    return response;
  };
  const options = { fetch, authProvider: account.provider(), onInsufficientScope: "throw" as const };
  return type === "sse"
    ? new SSEClientTransport(address, options)
    : new StreamableHTTPClientTransport(address, options);
}
