import { Readable } from "node:stream";
import { httpRequest } from "./http.ts";

const NO_BODY = [204, 205, 304];
const MAX_MESSAGE = 128 * 2 ** 20;

/** `fetch` for libraries, over Sworn's own HTTP: it obeys proxies, follows no redirect and has no five-minute limit. */
export async function plainFetch(
  url: string | URL,
  { method = "GET", headers, body, signal }: RequestInit = {},
  onTooLarge?: (error: Error) => void,
): Promise<Response> {
  const sent = Object.fromEntries(new Headers(headers));
  const { status, stream } = await httpRequest(url, {
    method,
    headers: sent,
    body: body ? [Buffer.from(String(body))] : undefined,
    signal: signal ?? undefined,
    headerTimeoutMs: signal ? 86_400_000 : 30_000,
  });
  const pairs = Object.entries(stream.headers).map(([name, value]): [string, string] => [name, String(value)]);
  if (NO_BODY.includes(status)) stream.resume();
  const content = NO_BODY.includes(status) ? null : (Readable.toWeb(stream) as ReadableStream);
  // A subscription lasts as long as its session, so there each event is counted alone.
  const isSubscription = status === 200 && method === "GET" && sent.accept?.includes("text/event-stream");
  let size = 0;
  stream.on("data", (chunk: Buffer) => {
    size = isSubscription && /\n\r?\n/.test(chunk.toString("latin1")) ? 0 : size + chunk.length;
    if (size <= MAX_MESSAGE) return;
    const error = new Error("it sent a message of over 128 MB");
    stream.destroy(error);
    onTooLarge?.(error);
  });
  return new Response(content, { status, headers: pairs });
}
