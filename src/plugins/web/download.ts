// One GET. It has a connection of its own, since a pooled one would have passed no guard.
import { lookup } from "node:dns/promises";
import { type ClientRequest, type IncomingMessage, request as plainRequest } from "node:http";
import { request as tlsRequest } from "node:https";
import { isIP, type LookupFunction } from "node:net";
import { pipeline, type Transform } from "node:stream";
import { createBrotliDecompress, createUnzip } from "node:zlib";
import { getProxyForUrl } from "proxy-from-env";
import { gather } from "../../plugin/bytes.ts";
import { isLoopback } from "../../plugin/http.ts";
import { open } from "../../plugin/http-remote.ts";
import { VERSION } from "../../plugin/index.ts";
import { checkAddresses } from "./guard.ts";

export const MAX_PAGE = 5 * 2 ** 20;

const headers = {
  "user-agent": `Sworn/${VERSION}`,
  accept: "text/markdown, text/html;q=0.9, */*;q=0.8",
  "accept-encoding": "gzip, br",
};
const DECODERS: Record<string, () => Transform> = {
  gzip: createUnzip,
  deflate: createUnzip,
  br: createBrotliDecompress,
};

async function connect(url: URL, allowed: string[]): Promise<ClientRequest> {
  const name = url.hostname.replace(/^\[|\]$/g, "");
  // Node looks nothing up for an address.
  if (isIP(name)) checkAddresses(url, [name], allowed);
  const checked = async () => {
    const found = await lookup(name, { all: true });
    const addresses = found.map(({ address }) => address);
    checkAddresses(url, addresses, allowed);
    return found;
  };
  if (!isLoopback(url) && getProxyForUrl(url.href)) {
    // The proxy makes the connection, and may know names that this machine does not.
    await checked().catch((error) => error.syscall === "getaddrinfo" || Promise.reject(error));
    return (await open(url, { method: "GET", headers })) as ClientRequest;
  }
  // The socket gets the very addresses that were checked, so a second answer from DNS cannot differ.
  const guarded: LookupFunction = (_, { all }, done) =>
    void checked().then(
      (found) => (all ? done(null, found) : done(null, found[0]?.address ?? "", found[0]?.family)),
      (error) => done(error, ""),
    );
  return (url.protocol === "https:" ? tlsRequest : plainRequest)(url, { headers, agent: false, lookup: guarded });
}

/** The caller reads the response or destroys it. The signal ends it at any point. */
export async function get(url: URL, allowed: string[], signal: AbortSignal): Promise<IncomingMessage> {
  const request = await connect(url, allowed);
  return new Promise((resolve, reject) => {
    const stop = () => {
      request.destroy();
      reject(signal.reason);
    };
    request.on("response", resolve).on("error", reject);
    request.on("close", () => signal.removeEventListener("abort", stop));
    if (signal.aborted) return stop();
    signal.addEventListener("abort", stop);
    request.end();
  });
}

/** The limit is on what it unpacks to. */
export function bodyOf(response: IncomingMessage, url: URL): Promise<Buffer> {
  const encoding = response.headers["content-encoding"]?.toLowerCase() ?? "";
  const decoder = Object.hasOwn(DECODERS, encoding) ? DECODERS[encoding]?.() : undefined;
  return gather(decoder ? pipeline(response, decoder, () => {}) : response, MAX_PAGE, url.href);
}
