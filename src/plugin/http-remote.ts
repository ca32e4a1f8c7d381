// TLS and proxies, which a server on this machine needs neither of.
import { type Agent, type ClientRequest, request as plainRequest } from "node:http";
import { Agent as TlsAgent, request as tlsRequest } from "node:https";
import { getProxyForUrl } from "proxy-from-env";
import { HttpError, isLoopback, KEEP_ALIVE } from "./http.ts";

const agents = new Map<string, Agent>([["", new TlsAgent(KEEP_ALIVE)]]);

/** Undefined for plain HTTP with no proxy. */
export async function open(
  url: URL,
  head: { method: string; headers: Record<string, string> },
): Promise<ClientRequest | undefined> {
  const proxy: string = isLoopback(url) ? "" : getProxyForUrl(url.href);
  if (proxy && !(URL.canParse(proxy) && /^https?:/.test(proxy))) {
    throw new HttpError("network", "The proxy in HTTPS_PROXY, HTTP_PROXY or ALL_PROXY is not an http(s) URL.", false);
  }
  if (url.protocol === "https:") {
    if (!agents.has(proxy)) {
      const { HttpsProxyAgent } = await import("https-proxy-agent");
      agents.set(proxy, new HttpsProxyAgent(proxy, KEEP_ALIVE));
    }
    return tlsRequest(url, { ...head, agent: agents.get(proxy) });
  }
  if (!proxy) return undefined;

  // Many proxies tunnel only to port 443, so plain HTTP is forwarded instead.
  const { origin, protocol, username, password } = new URL(proxy);
  const login = Buffer.from(decodeURIComponent(`${username}:${password}`)).toString("base64");
  const headers = { ...head.headers, host: url.host, ...(username && { "proxy-authorization": `Basic ${login}` }) };
  return (protocol === "https:" ? tlsRequest : plainRequest)(origin, { method: head.method, headers, path: url.href });
}
