import { Readable } from "node:stream";
import {
  extractWWWAuthenticateParams,
  type FetchLike,
  SSEClientTransport,
  StreamableHTTPClientTransport,
  type Transport,
} from "@modelcontextprotocol/client";
import { httpRequest } from "../../plugin/http.ts";
import type { ServerConfig } from "./config.ts";
import type { Account } from "./oauth.ts";

const NO_BODY = [204, 205, 304];

/** `fetch` over Sworn's own HTTP, which obeys proxies and has no five-minute limit. */
export const plainFetch: FetchLike = async (url, { method = "GET", headers, body, signal } = {}) => {
  const { status, stream } = await httpRequest(url, {
    method,
    headers: Object.fromEntries(new Headers(headers)),
    body: body ? [Buffer.from(String(body))] : undefined,
    signal: signal ?? undefined,
    headerTimeoutMs: signal ? 86_400_000 : 30_000,
  });
  const pairs = Object.entries(stream.headers).map(([name, value]): [string, string] => [name, String(value)]);
  if (NO_BODY.includes(status)) stream.resume();
  const content = NO_BODY.includes(status) ? null : (Readable.toWeb(stream) as ReadableStream);
  return new Response(content, { status, headers: pairs });
};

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
