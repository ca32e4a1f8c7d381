import {
  extractWWWAuthenticateParams,
  type FetchLike,
  SSEClientTransport,
  StreamableHTTPClientTransport,
} from "@modelcontextprotocol/client";
import { plainFetch } from "../../plugin/fetch.ts";
import type { ServerConfig } from "./config.ts";
import type { Ending } from "./connection.ts";
import type { Account } from "./oauth.ts";

export function httpTransport({ url = "", type, headers }: ServerConfig, account: Account): Ending {
  const address = new URL(url);
  // The library would wait on for the answer, or ask for the same message again.
  function giveUp({ message }: Error) {
    transport.ended = message;
    void transport.close();
  }
  const fetch: FetchLike = async (target, init) => {
    // The configured headers are for the server alone, and not for whoever it names to sign in with.
    if (new URL(target).origin !== address.origin) return plainFetch(target, init);
    const all = new Headers(headers);
    for (const [name, value] of new Headers(init?.headers)) all.set(name, value);
    const response = await plainFetch(target, { ...init, headers: all }, giveUp);
    const challenge = extractWWWAuthenticateParams(response);
    if (response.status === 401 || challenge.error === "insufficient_scope") account.challenged(challenge);
    else if (response.ok && init?.method === "POST") account.refused = false;
    return response;
  };
  const options = { fetch, authProvider: account.provider(), onInsufficientScope: "throw" as const };
  const transport: Ending = new (type === "sse" ? SSEClientTransport : StreamableHTTPClientTransport)(address, options);
  return transport;
}
