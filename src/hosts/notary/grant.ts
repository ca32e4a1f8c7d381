// One open grant: its attempts, each stored before it is forwarded, and their receipts, each stored before it is sent.
import { randomBytes } from "node:crypto";
import type { Draft } from "../../core/events.ts";
import { type Ledger, settle } from "../../core/ledger.ts";
import type { Delivery } from "../../plugin/notary-api.ts";
import { primitives } from "../../plugin/primitives.ts";
import { commitTo, encodeBody } from "../../proof/lines.ts";
import type { Grant, Receipt } from "../../proof/notarial.ts";
import type { Sign } from "./folder.ts";
import { type Extent, Journal } from "./journal.ts";
import { Meters } from "./measure.ts";

export type Attempt = Pick<Receipt, "number" | "request" | "size" | "root" | "route" | "digest" | "reserve">;
type Outcome = Draft<"reply" | "failure">;
/** A receipt's second column is the salt, a space and the outcome. Both are wiped, or its commitment would confirm a guess. */
type Entry = { attempt: Attempt } | { number: number; charge: string; note: string };

/** An attempt that the client has not yet recorded. */
interface Held {
  attempt: Attempt;
  running?: { stop: AbortController; done: Promise<unknown> };
  kept?: { delivery: Delivery; extent: Extent; durable?: Promise<unknown> };
}

const INTERRUPTED: Outcome = {
  kind: "failure",
  body: { code: "server", message: "The notary stopped while this request was open.", accepted: true },
};

const CANCELLED = "cancelled";

/** A request that stopped only because its client vanished is one to try again, which a cancelled one is not. */
function cutOff(outcome: Outcome): Outcome {
  if (outcome.kind === "reply" || outcome.body.code !== "cancelled") return outcome;
  const message = "The connection between the harness and the notary broke while this request was open.";
  return { kind: "failure", body: { ...outcome.body, code: "network", message } };
}

export class OpenGrant {
  readonly meters = new Meters();
  /** The request events that were attempted or given up on. None is forwarded twice. */
  readonly seen = new Set<number>();
  calls = 0;
  closed = false;
  private readonly held = new Map<number, Held>();
  private readonly journal: Journal<Entry>;

  /** `ledgers` are the session's, the client's and the notary's. Each takes every reserve and charge. */
  constructor(
    readonly fields: Grant,
    readonly ledgers: [session: Ledger, client: Ledger, notary: Ledger],
    private readonly sign: Sign,
    path: string,
  ) {
    this.journal = new Journal(path);
    for (const { entry, column, extent } of this.journal.read()) {
      if ("attempt" in entry) {
        this.hold(entry.attempt);
        continue;
      }
      const held = this.held.get(entry.number) as Held;
      for (const ledger of ledgers) {
        ledger.outstanding -= BigInt(held.attempt.reserve);
        ledger.spent += BigInt(entry.charge);
      }
      const [, salt, text] = /^(\S+) (.+)$/s.exec(column) ?? [];
      if (salt && text) held.kept = { delivery: { note: entry.note, salt, text }, extent };
      else this.held.delete(entry.number);
    }
  }

  private hold(attempt: Attempt): Held {
    const held = { attempt };
    this.held.set(this.calls++, held);
    this.seen.add(attempt.request);
    for (const ledger of this.ledgers) ledger.outstanding += BigInt(attempt.reserve);
    return held;
  }

  /** Takes the number and the reserve before it first waits, so that no other call can take the same. */
  run(facts: Omit<Attempt, "number">, stop: AbortController, forward: () => Promise<Outcome>): Promise<Delivery> {
    const attempt = { number: this.calls, ...facts };
    const { durable } = this.journal.append({ attempt });
    const held = this.hold(attempt);
    const done = durable
      .then(forward)
      .then((outcome) => this.conclude(held, stop.signal.reason === CANCELLED ? outcome : cutOff(outcome)))
      .finally(() => (held.running = undefined));
    held.running = { stop, done };
    return done;
  }

  private async conclude(held: Held, { kind, body }: Outcome): Promise<Delivery> {
    const { attempt } = held;
    const salt = randomBytes(18).toString("base64");
    const text = encodeBody(body);
    const outcome = { accepted: kind === "reply" || body.accepted, usage: body.usage };
    const settleIn = (ledger: Ledger) => settle(ledger, outcome, attempt.route.price, BigInt(attempt.reserve));
    // On a copy, since the ledgers change only once the receipt is written.
    const charge = String(settleIn({ ...this.ledgers[0] }));
    const commitment = commitTo(primitives, salt, text);
    const receipt = { grant: this.fields.id, ...attempt, outcome: kind, commitment, ...outcome, charge };
    const note = this.sign("receipt", { ...receipt, time: Date.now() });
    const written = this.journal.append({ number: attempt.number, charge, note }, `${salt} ${text}`);
    this.ledgers.forEach(settleIn);
    const delivery = { note, salt, text };
    held.kept = { delivery, ...written };
    await written.durable;
    return delivery;
  }

  /** The client has these receipts on disk, so their outcomes are wiped from the notary's. */
  forget(recorded: number): void {
    for (const [number, { kept }] of this.held) {
      if (number >= recorded) break;
      if (!kept) continue;
      this.journal.blank(kept.extent);
      this.held.delete(number);
    }
  }

  get settled(): boolean {
    return this.held.size === 0;
  }

  /** Stops one request, or all. An attempt that nothing is running, as after a crash, costs its whole reserve. */
  recover(request?: number, cancelled?: boolean): Promise<Delivery[]> {
    if (request !== undefined) this.seen.add(request);
    const chosen = [...this.held.values()].filter(({ attempt }) => (request ?? attempt.request) === attempt.request);
    return Promise.all(
      chosen.map(async (held) => {
        held.running?.stop.abort(cancelled ? CANCELLED : undefined);
        await held.running?.done.catch(() => {});
        if (!held.kept) return this.conclude(held, INTERRUPTED);
        await held.kept.durable;
        return held.kept.delivery;
      }),
    );
  }
}
