// One call: bound its cost, wait until that fits under every ceiling, then store it and forward it.
import { EventEmitter, once } from "node:events";
import { messageOf } from "../../core/errors.ts";
import { affordableOutput, formatDollars, type Ledger, reserveFor, USUAL_OUTPUT } from "../../core/ledger.ts";
import type { Price } from "../../core/route.ts";
import type { Delta, Exchange } from "../../core/seams.ts";
import { type Delivery, Refusal } from "../../plugin/notary-api.ts";
import { termsOf } from "../../proof/notarial.ts";
import type { OpenGrant } from "./grant.ts";
import type { Measured } from "./measure.ts";
import type { Upstream } from "./upstreams.ts";

export interface Call {
  grant: OpenGrant;
  upstream: Upstream;
  body: Buffer;
  request: number;
  salt: string;
  size: number;
  root: string;
  stop: AbortController;
  onDelta(delta: Delta): void;
}

const OWNERS = ["the session's", "this client's", "the notary's"];

/** The reserve, if it fits now. Undefined if it will fit once other calls have settled. */
function reserveIn(ledgers: Ledger[], price: Price | undefined, { input, maxOutput }: Measured): bigint | undefined {
  const reserve = price ? reserveFor(price, input, maxOutput ?? USUAL_OUTPUT) : 0n;
  let fits = true;
  for (const [at, { ceiling, spent, outstanding }] of ledgers.entries()) {
    if (ceiling === undefined) continue;
    if (!price || maxOutput === undefined) {
      throw new Refusal("bad_request", "A ceiling applies, and this request has no price or no output cap.");
    }
    if (spent + reserve > ceiling) {
      const state = `${formatDollars(spent)} of ${OWNERS[at]} ceiling of ${formatDollars(ceiling)} is spent`;
      // The harness answers the first of these by asking for less.
      throw affordableOutput(price, input, maxOutput, ceiling - spent)
        ? new Refusal("output_limit", `${state}, so the output cap must be lower.`)
        : new Refusal("budget", `${state}, and this call could pass it.`);
    }
    fits &&= spent + outstanding + reserve <= ceiling;
  }
  return fits ? reserve : undefined;
}

export class Calls {
  private readonly settlements = new EventEmitter().setMaxListeners(0);

  async make({ grant, upstream, body, request, salt, size, root, stop, onDelta }: Call): Promise<Delivery> {
    const { route, model } = upstream;
    const { signal } = stop;
    const measured = grant.meters.measure(upstream, salt, body);
    let reserve = reserveIn(grant.ledgers, route.price, measured);
    for (; reserve === undefined; reserve = reserveIn(grant.ledgers, route.price, measured)) {
      await once(this.settlements, "settled", { signal });
    }
    signal.throwIfAborted();
    if (grant.closed) throw new Refusal("bad_request", "The grant is closed.");
    if (grant.seen.has(request)) throw new Refusal("bad_request", `Event ${request} was already sent, or given up on.`);

    const facts = { request, size, root, route: termsOf(route), digest: measured.digest, reserve: String(reserve) };
    const head = { size, root, note: "" };
    const crashed = (error: unknown): Exchange => [
      { kind: "failure", body: { code: "bad_request", message: messageOf(error), accepted: true } },
    ];
    const forward = async () => {
      const call = { route, body: [body], lane: grant.fields.id, seq: request, salt, head, signal, onDelta };
      const [outcome] = await model.send(call).catch(crashed);
      if (outcome.kind === "reply" && outcome.body.usage) measured.counted(outcome.body.usage);
      return outcome;
    };
    return grant.run(facts, stop, forward).finally(() => this.settlements.emit("settled"));
  }
}
