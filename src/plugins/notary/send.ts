import { HttpError } from "../../plugin/http.ts";
import { type Exchange, type Failure, type ModelCall, messageOf } from "../../plugin/index.ts";
import { type Delivery, type Line, type NotaryClient, Refusal } from "../../plugin/notary-api.ts";
import { termsOf } from "../../proof/notarial.ts";
import { parseObject } from "../../wire/json.ts";
import { checked } from "./delivery.ts";
import type { Grants } from "./grants.ts";

const failed = (body: Failure): Exchange => [{ kind: "failure", body }];

/** One attempt. If its answer is lost or cancelled, the notary is asked what became of it. */
export async function send(client: NotaryClient, grants: Grants, call: ModelCall): Promise<Exchange> {
  const grant = grants.open;
  if (!grant) return failed({ code: "bad_request", message: "No grant is open at the notary.", accepted: false });
  // A cancel is said in words before the connection drops, so that the receipt can tell it from a crash.
  const connection = new AbortController();
  const cancelled = new Promise<never>((_, reject) => {
    const cancel = () => reject(new HttpError("cancelled", "The request was cancelled.", true));
    if (call.signal.aborted) cancel();
    call.signal.addEventListener("abort", cancel, { signal: connection.signal });
  });
  try {
    return checked(await Promise.race([cancelled, stream(client, grant, { ...call, signal: connection.signal })]))
      .drafts;
  } catch (error) {
    const message = messageOf(error);
    if (error instanceof Refusal) {
      return failed({ code: error.reason, message, accepted: false, retryAfterMs: error.retryAfterMs });
    }
    const { code, sent } = error instanceof HttpError ? error : ({ code: "network", sent: true } as const);
    try {
      const [delivery] = (await grants.recover(grant, call.seq, code === "cancelled")).deliveries;
      if (!delivery) return failed({ code, message, accepted: false });
      return checked(delivery).drafts;
    } catch {
      grants.lost.add(call.seq);
      return failed({ code, message, accepted: sent });
    }
  } finally {
    connection.abort();
  }
}

async function stream(client: NotaryClient, grant: NonNullable<Grants["open"]>, call: ModelCall): Promise<Delivery> {
  const headers = {
    "sworn-route": encodeURIComponent(JSON.stringify(termsOf(call.route))),
    "sworn-request": String(call.seq),
    "sworn-salt": call.salt,
    "sworn-size": String(call.head.size),
    "sworn-root": call.head.root,
    "sworn-recorded": String(grant.recorded),
  };
  const response = await client.open(`grants/${grant.id}/calls`, { headers, body: call.body, signal: call.signal });
  const utf8 = new TextDecoder();
  let partial = "";
  let delivery: Delivery | undefined;
  await response.read((chunk) => {
    const lines = utf8.decode(chunk, { stream: true }).split("\n");
    lines[0] = partial + lines[0];
    partial = lines.pop() as string;
    for (const text of lines) {
      const line = (parseObject(text) ?? {}) as unknown as Line;
      if ("delta" in line) call.onDelta(line.delta);
      else delivery = line.delivery;
    }
    return delivery !== undefined;
  });
  if (!delivery) throw new HttpError("network", "The notary's answer ended before its receipt.", true);
  return delivery;
}
