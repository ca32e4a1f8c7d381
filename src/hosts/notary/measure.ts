// Bounds a request's input as the harness does: by the last reported count, if the request extends the one counted.
// The harness knows that it does. The notary must check, or a client could pass off any text as already counted.
import { createHash } from "node:crypto";
import type { Size } from "../../core/events.ts";
import { boundInput, type Meter } from "../../core/ledger.ts";
import { inputTokens, type Usage } from "../../core/route.ts";
import { Refusal } from "../../plugin/notary-api.ts";
import type { Upstream } from "./upstreams.ts";

/** New messages go in before a body's closing fields, which lie within this many bytes of its end. */
const TAIL = 2_048;
const MAX_SPANS = 256;

/** Enough of a body to tell whether another extends it. */
interface Outline {
  cut: number;
  /** Of the salt and the bytes before `cut`. */
  hash: string;
  tail: string;
}

export interface Measured {
  digest: string;
  input: number;
  maxOutput?: number;
  /** Keeps the provider's count for the span's next request. */
  counted(usage: Usage): void;
}

/** The output cap and the thinking budget change from call to call, and are not input. */
const withoutCaps = (text: string) => text.replace(/(tokens|budget)":\d+/gi, '$1":');

function continues(old: Outline, body: Buffer): boolean {
  const next = body.toString("latin1", old.cut, old.cut + TAIL);
  let shared = 0;
  while (shared < old.tail.length && old.tail[shared] === next[shared]) shared++;
  const ending = body.toString("latin1", Math.max(old.cut + shared, body.length - 2 * TAIL));
  return withoutCaps(ending).endsWith(withoutCaps(old.tail.slice(shared)));
}

/** The counts of one grant, by route and request salt. They are only in memory: without one, every byte is a token. */
export class Meters {
  private readonly spans = new Map<string, Outline & { meter: Meter }>();

  measure({ route, codec, terms }: Upstream, salt: string, body: Buffer): Measured {
    const { model = route.model, maxOutput, images, imageBytes, unbounded, longCache } = codec.inspect(body);
    if (unbounded) throw new Refusal("bad_request", `The cost of this request has no bound: ${unbounded}.`);
    if (model !== route.model) throw new Refusal("bad_request", `The request names another model than ${route.model}.`);
    if (longCache && route.price && route.price.cacheWriteHour === undefined) {
      throw new Refusal("bad_request", "The request asks for an hour's cache, and the route has no price for that.");
    }
    const size: Size = { bytes: body.length, textBytes: body.length - imageBytes, images };

    const span = `${salt}\n${terms}`;
    const cut = Math.max(0, body.length - TAIL);
    const known = this.spans.get(span);
    const old = known && known.cut <= cut ? known : undefined;
    const hasher = createHash("sha256").update(salt);
    const hashUpTo = (start: number, end: number) => hasher.update(body.subarray(start, end)).copy().digest("base64");
    const isExtension = old && hashUpTo(0, old.cut) === old.hash && continues(old, body);
    const outline = { cut, hash: hashUpTo(old?.cut ?? 0, cut), tail: body.toString("latin1", cut) };
    return {
      digest: hashUpTo(cut, body.length),
      input: boundInput(size, isExtension ? old.meter : undefined),
      maxOutput,
      counted: (usage) => {
        this.spans.delete(span);
        this.spans.set(span, { ...outline, meter: { ...size, tokens: inputTokens(usage), output: usage.output } });
        if (this.spans.size > MAX_SPANS) this.spans.delete(this.spans.keys().next().value as string);
      },
    };
  }
}
