// HTTP for model calls and their like: kept-alive connections, explicit deadlines, proxies, and no redirects.
import { Agent, type ClientRequest, type IncomingHttpHeaders, type IncomingMessage, request } from "node:http";
import { codeOf, messageOf } from "../core/errors.ts";

export interface HttpRequest {
  /** POST with a body, else GET. */
  method?: string;
  headers?: Record<string, string>;
  /** Written piece by piece, and never joined. */
  body?: readonly Uint8Array[];
  signal?: AbortSignal;
  /** The longest wait for the response's headers, and then between its chunks. */
  headerTimeoutMs?: number;
  idleTimeoutMs?: number;
}

export interface HttpResponse {
  status: number;
  headers: IncomingHttpHeaders;
  /** For pausing, piping or trailers. The idle deadline applies only through `read`. */
  stream: IncomingMessage;
  /** Gives each chunk until the body ends, or until `onChunk` returns true. Rejects with an `HttpError`. */
  read(onChunk: (chunk: Uint8Array) => unknown): Promise<void>;
  /** The body, or about its first `limit` bytes. */
  text(limit?: number): Promise<string>;
}

export class HttpError extends Error {
  constructor(
    readonly code: "network" | "timeout" | "cancelled",
    message: string,
    /** Whether the whole request had left, so that the server may have acted on it. */
    readonly sent: boolean,
  ) {
    super(message);
  }
}

/** A local model can take many minutes to read a long prompt, and a large one as long to think. */
const TIMEOUT_MS = 600_000;
const CONNECT_TIMEOUT_MS = 30_000;
const DRAIN_MS = 1_000;
/** An idle connection is dropped before a server or a NAT would drop it unseen. It never holds the process open. */
export const KEEP_ALIVE = { keepAlive: true, timeout: 50_000 };
const agent = new Agent(KEEP_ALIVE);

export const isLoopback = ({ hostname }: URL): boolean => /^(localhost|127(\.\d+){3}|\[::1\])$/.test(hostname);

/** An error's message with those of its causes, since the first is often empty or vague. */
export function causesOf(error: unknown): string {
  const { cause, errors = [] } = error as { cause?: unknown; errors?: unknown[] };
  const [message, code] = [messageOf(error), codeOf(error)];
  const own = message && code && !message.includes(code) ? `${message} (${code})` : message;
  return [own, ...[...errors, ...(cause ? [cause] : [])].map(causesOf)].filter(Boolean).join(": ");
}

export async function httpRequest(address: string | URL, options: HttpRequest = {}): Promise<HttpResponse> {
  const url = typeof address === "string" ? new URL(address) : address;
  const { body, signal, headerTimeoutMs = TIMEOUT_MS, idleTimeoutMs = TIMEOUT_MS } = options;
  const length = body && { "content-length": String(body.reduce((sum, piece) => sum + piece.length, 0)) };
  const head = { method: options.method ?? (body ? "POST" : "GET"), headers: { ...options.headers, ...length } };
  const direct = url.protocol === "http:" && isLoopback(url);
  const remote = direct ? undefined : await import("./http-remote.ts");
  const outgoing = (await remote?.open(url, head)) ?? request(url, { ...head, agent });
  return exchange(outgoing, url.host, { body, signal, headerTimeoutMs, idleTimeoutMs });
}

function exchange(
  outgoing: ClientRequest,
  host: string,
  {
    body = [],
    signal,
    headerTimeoutMs,
    idleTimeoutMs,
  }: HttpRequest & { headerTimeoutMs: number; idleTimeoutMs: number },
): Promise<HttpResponse> {
  const headed = deferred<HttpResponse>();
  const ended = deferred<void>();
  ended.promise.catch(() => {}); // nobody may be reading yet
  let sent = false;
  let over = false;
  let timer: NodeJS.Timeout | undefined;

  const finish = () => {
    over = true;
    clearTimeout(timer);
    signal?.removeEventListener("abort", cancel);
  };
  const fail = (code: HttpError["code"], message: string) => {
    if (over) return;
    finish();
    const error = new HttpError(code, message, sent);
    headed.reject(error);
    ended.reject(error);
    outgoing.destroy();
  };
  const cancel = () => fail("cancelled", "The request was cancelled.");
  const broke = (error: unknown) => fail("network", `The connection to ${host} failed: ${causesOf(error)}.`);
  const deadline = (ms: number, what: string) => {
    clearTimeout(timer);
    if (!over) timer = setTimeout(fail, ms, "timeout", `${host} ${what} for ${ms / 1000} s.`);
  };

  function read(stream: IncomingMessage, onChunk: (chunk: Uint8Array) => unknown): Promise<void> {
    deadline(idleTimeoutMs, "sent nothing");
    stream.on("data", (chunk) => {
      if (over) return;
      timer?.refresh();
      if (onChunk(chunk) !== true) return;
      // The reader has all it wants. A connection that ends soon can still be used again.
      finish();
      ended.resolve();
      if (stream.complete) return;
      stream.socket?.unref();
      setTimeout(() => stream.complete || outgoing.destroy(), DRAIN_MS).unref();
    });
    return ended.promise;
  }

  outgoing.on("error", broke);
  outgoing.on("socket", (socket) => {
    const connected = () => deadline(headerTimeoutMs, "gave no answer");
    if (socket.connecting) socket.once("connect", connected);
    else connected();
  });
  outgoing.on("finish", () => (sent ||= !over && !outgoing.socket?.destroyed));
  outgoing.on("response", (stream) => {
    sent = true;
    clearTimeout(timer);
    // It offers to keep the connection, and then closes it after a stream, just as the next request leaves.
    if (stream.headers.server === "llama.cpp") outgoing.shouldKeepAlive = false;
    stream.on("error", broke).on("end", () => {
      finish();
      ended.resolve();
    });
    async function text(limit = 16 * 1024 * 1024) {
      const chunks: Uint8Array[] = [];
      let size = 0;
      await read(stream, (chunk) => {
        chunks.push(chunk);
        size += chunk.length;
        return size >= limit;
      });
      return new TextDecoder().decode(Buffer.concat(chunks));
    }
    const { statusCode: status = 0, headers } = stream;
    headed.resolve({ status, headers, stream, text, read: (onChunk) => read(stream, onChunk) });
  });

  deadline(Math.min(CONNECT_TIMEOUT_MS, headerTimeoutMs), "could not be reached");
  signal?.addEventListener("abort", cancel);
  if (signal?.aborted) cancel();
  else {
    for (const piece of body) outgoing.write(piece);
    outgoing.end();
  }
  return headed.promise;
}

function deferred<T>() {
  const parts = {} as { promise: Promise<T>; resolve(value: T): void; reject(error: Error): void };
  parts.promise = new Promise<T>((resolve, reject) => Object.assign(parts, { resolve, reject }));
  return parts;
}
