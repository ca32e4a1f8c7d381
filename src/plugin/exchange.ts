// One attempt at a model call, from bytes to a typed outcome. The harness and a notary both make theirs this way.
import { BYTES_PER_TOKEN, type Delta, type Draft, type Failure, oncePer, type Route } from "../core/index.ts";
import { type Codec, classify } from "../wire/index.ts";
import { causesOf, HttpError, type HttpRequest, type HttpResponse, httpRequest } from "./http.ts";

export interface Attempt extends HttpRequest {
  route: Route;
  codec: Codec;
  body: readonly Uint8Array[];
  /** Values that a server may echo, and that a failure's message must not hold. */
  secrets?: string[];
  onDelta?(delta: Delta): void;
  /** Sees the response before its body is read, and then each chunk of a stream. */
  onResponse?(response: HttpResponse): void;
  onChunk?(chunk: Uint8Array): void;
}

const LARGEST_ERROR = 64 * 1024;

/** Where a route's requests go. A query on the base URL, such as an API version, is kept. */
export const endpointOf = (route: Route, codec: Codec): URL => endpoints(codec)(route);

const endpoints = oncePer((codec: Codec) =>
  oncePer((route: Route) => {
    const base = new URL(route.baseUrl);
    const url = new URL(base.origin + base.pathname.replace(/\/+$/, "") + codec.path(route));
    for (const [name, value] of base.searchParams) url.searchParams.set(name, value);
    return url;
  }),
);

export const keyHeaders = (key: string, header = "authorization"): Record<string, string> => ({
  [header]: header === "authorization" ? `Bearer ${key}` : key,
});

/** Never throws: whatever goes wrong is a failure. */
export async function attempt(call: Attempt): Promise<Draft<"reply" | "failure">> {
  const outcome = await tryOnce(call);
  if (outcome.kind === "reply") return outcome;
  const hide = (text: string, secret: string) => (secret.length < 8 ? text : text.replaceAll(secret, "[key]"));
  return {
    kind: "failure",
    body: { ...outcome.body, message: (call.secrets ?? []).reduce(hide, outcome.body.message) },
  };
}

async function tryOnce(call: Attempt): Promise<Draft<"reply" | "failure">> {
  const { route, codec } = call;
  const decoder = codec.decoder(call.onDelta);
  try {
    const headers = { "content-type": "application/json", "user-agent": "sworn", ...codec.headers, ...call.headers };
    const response = await httpRequest(endpointOf(route, codec), { ...call, headers });
    call.onResponse?.(response);
    if (response.status >= 300) return { kind: "failure", body: await refusal(response, call) };
    await response.read((chunk) => {
      call.onChunk?.(chunk);
      return decoder.push(chunk);
    });
    return decoder.end();
  } catch (error) {
    if (!(error instanceof HttpError)) {
      const message = `The request could not be sent: ${causesOf(error)}`;
      return { kind: "failure", body: { code: "bad_request", message, accepted: false } };
    }
    // A connection that breaks after the last event has lost nothing.
    const outcome = decoder.end();
    if (outcome.kind === "reply") return outcome;
    return {
      kind: "failure",
      body: { ...outcome.body, code: error.code, message: error.message, accepted: error.sent },
    };
  }
}

async function refusal(response: HttpResponse, { route, codec, body }: Attempt): Promise<Failure> {
  const { status, headers } = response;
  const text = await response.text(LARGEST_ERROR).catch(() => "");
  if (status < 400) {
    const message = `The server redirects to ${headers.location}. A key is never sent on, so make that the base URL.`;
    return { code: "bad_request", message, accepted: false, status };
  }
  let fullness: number | undefined;
  if (status === 400 || status === 413 || status === 422) {
    const whole = Buffer.concat(body);
    fullness = (whole.length - codec.inspect(whole).imageBytes) / BYTES_PER_TOKEN / route.contextWindow;
  }
  return classify({ status, headers, body: text, fullness, now: Date.now() });
}
