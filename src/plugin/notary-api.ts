// The notary's HTTP interface, as spec/notary.md defines it, and a client for it.
import { type Credentials, type Delta, type FailureCode, SwornError } from "../core/index.ts";
import { parseObject } from "../wire/json.ts";
import { HttpError, type HttpRequest, type HttpResponse, httpRequest, isLoopback } from "./http.ts";

export const TOKEN_VARIABLE = "SWORN_NOTARY_TOKEN";
const TIMEOUT_MS = 15_000;
const LARGEST_ANSWER = 256 * 2 ** 20;

/** A receipt, and the salt and text of the outcome that it commits to. */
export interface Delivery {
  note: string;
  salt: string;
  text: string;
}

/** One line of a call's answer. */
export type Line = { delta: Delta } | { delivery: Delivery };

export interface Missed {
  deliveries: Delivery[];
  /** There if the grant is closed. */
  statement?: string;
}

/** The notary said no, and forwarded nothing. */
export class Refusal extends SwornError {
  constructor(
    readonly reason: FailureCode,
    message: string,
    readonly retryAfterMs?: number,
  ) {
    super(reason === "auth" || reason === "bad_request" ? "settings" : "unavailable", message);
  }
}

const REASONS: FailureCode[] = ["auth", "bad_request", "budget", "output_limit", "overflow", "rate_limited"];

export class NotaryClient {
  readonly base: string;

  constructor(
    url: string,
    private readonly credentials: Credentials,
  ) {
    const parsed = URL.canParse(url) ? new URL(url) : undefined;
    if (parsed?.protocol !== "https:" && !(parsed?.protocol === "http:" && isLoopback(parsed))) {
      const rule = "It must start with https://, or with http:// on this machine, since the token is a secret.";
      throw new SwornError("settings", `"${url}" cannot be the notary's address. ${rule}`);
    }
    this.base = url.replace(/\/+$/, "");
  }

  /** Resolves once the notary has said yes. Throws a `Refusal`, an `HttpError`, or a `settings` error. */
  async open(path: string, request: HttpRequest): Promise<HttpResponse> {
    const token = this.credentials.get(TOKEN_VARIABLE);
    if (!token || /[^!-~]/.test(token)) {
      throw new Refusal("auth", `The notary needs a token. Set ${TOKEN_VARIABLE} to the one from its operator.`);
    }
    const headers = { ...request.headers, authorization: `Bearer ${token}`, "content-type": "application/json" };
    const response = await httpRequest(`${this.base}/v1/${path}`, { ...request, headers });
    if (response.status === 200) return response;
    const { refusal, message, retryAfterMs } = parseObject(await response.text(65_536)) ?? {};
    const reason = REASONS.find((known) => known === refusal);
    if (reason) throw new Refusal(reason, `The notary refused: ${message}`, Number(retryAfterMs) || undefined);
    // It may be a proxy that answered, after the notary had the request.
    throw new HttpError("network", `${this.base} answered ${response.status}. ${message ?? "Is it a notary?"}`, true);
  }

  async ask<T>(path: string, fields: object, timeoutMs = TIMEOUT_MS): Promise<T> {
    try {
      const body = [Buffer.from(JSON.stringify(fields))];
      const response = await this.open(path, { body, headerTimeoutMs: timeoutMs, idleTimeoutMs: timeoutMs });
      const answer = parseObject(await response.text(LARGEST_ANSWER));
      if (answer) return answer as T;
      throw new SwornError("unavailable", `${this.base} does not answer as a notary does. Check the address.`);
    } catch (cause) {
      if (!(cause instanceof HttpError)) throw cause;
      throw new SwornError("unavailable", `Cannot reach the notary. ${cause.message}`, { cause });
    }
  }
}
