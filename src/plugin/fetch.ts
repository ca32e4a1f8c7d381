import { Readable } from "node:stream";
import { httpRequest } from "./http.ts";

const NO_BODY = [204, 205, 304];

/** `fetch` for libraries, over Sworn's own HTTP: it obeys proxies, follows no redirect and has no five-minute limit. */
export async function plainFetch(
  url: string | URL,
  { method = "GET", headers, body, signal }: RequestInit = {},
): Promise<Response> {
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
}
