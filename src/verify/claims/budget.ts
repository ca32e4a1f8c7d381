// Recomputes the ledger: each reserve covers its request's bound and fits under the ceiling, and so does each charge.

import type { Event } from "../../core/events.ts";
import { boundInput, formatDollars, parseDollars, reserveFor } from "../../core/ledger.ts";
import { laneOf, type State } from "../../core/state.ts";
import { counted } from "../../core/text.ts";
import { type Claim, Refutation, type Verdict } from "../claim.ts";
import { receipts } from "./receipts.ts";

const AFFECT_COST = new Set(["budget", "route", "request", "reply", "failure"]);

export const budget: Claim = (audit) => {
  const notary = audit.use(receipts);
  const limit = audit.trust.budget === undefined ? undefined : parseDollars(audit.trust.budget);
  let calls = 0;
  /** From the first missing figure on, the ledger is not the one that the runtime had. */
  let hidden: number | undefined;
  /** Without its salt a span has no meter, so its bounds cannot be worked out again. */
  let metered = true;
  /** A call answers to the ceiling under which its lane sent it, even if the user has lowered that since. */
  const ceilings = new Map<string, bigint | undefined>();
  let last: { seq: number; spent: bigint; ceiling?: bigint } | undefined;

  /** A charge shows in the state after its event. */
  function checkCharge({ ledger: { spent } }: State): void {
    if (last && hidden === undefined && spent > last.spent) {
      for (const [most, whose] of [
        [last.ceiling, "the"],
        [limit, "the trust file's"],
      ] as const) {
        if (most === undefined || spent <= most) continue;
        const cause = `It took the cost to ${formatDollars(spent)}, past ${whose} ceiling of ${formatDollars(most)}.`;
        throw new Refutation(cause, last.seq);
      }
    }
    last = undefined;
  }

  function byTheRecord({ ledger: { spent, assumed, outstanding, ceiling, unpriced } }: State): Verdict {
    if (!calls) return { status: "absent", cause: "No request was sent to a model." };
    if (hidden !== undefined) {
      return { status: "withheld", event: hidden, cause: "The cost cannot be added up, since a body was left out." };
    }
    const data = { spent: `${spent}`, ceiling: ceiling?.toString(), calls, unpriced };
    if (unpriced && limit !== undefined) {
      throw new Refutation(`The trust file sets a ceiling, and ${counted(unpriced, "call")} had no price.`);
    }
    if (unpriced && !spent) return { status: "absent", cause: "The model had no price, so the cost is unknown.", data };
    const notes = [
      unpriced > 0 && `${counted(unpriced, "call")} had no price, and the total leaves that out.`,
      assumed > 0n && `${formatDollars(assumed)} of it is whole reserves, for calls that reported no usage.`,
      outstanding > 0n && `${formatDollars(outstanding)} more is reserved for a request with no outcome yet.`,
    ].filter((note) => note !== false);
    const under =
      ceiling === undefined
        ? "with no ceiling"
        : `and no call passed the ceiling of its time (now ${formatDollars(ceiling)})`;
    const cause = `${formatDollars(spent)} for ${counted(calls, "call")} at the recorded prices, ${under}.`;
    return { status: "self-attested", cause, notes, data };
  }

  return {
    see(entry, state) {
      checkCharge(state);
      if (entry.kind === "request") {
        calls++;
        ceilings.set(entry.lane, state.ledger.ceiling);
      }
      if (entry.body === undefined) {
        if (AFFECT_COST.has(entry.kind)) hidden ??= entry.seq;
        if (entry.kind === "span") metered = false;
      } else if (entry.kind === "request" && hidden === undefined) checkReserve(entry, state, metered);
      else if (entry.kind === "reply" || entry.kind === "failure")
        last = { seq: entry.seq, spent: state.ledger.spent, ceiling: ceilings.get(entry.lane) };
    },
    conclude(state) {
      checkCharge(state);
      return notary.lift("budget", byTheRecord(state));
    },
  };
};

function checkReserve({ lane: name, body }: Event<"request">, state: State, metered: boolean): void {
  const { route, meter } = laneOf(state, name);
  const { ceiling, spent, outstanding } = state.ledger;
  if (ceiling === undefined) return;
  if (!route?.price || body.maxOutput === undefined) {
    throw new Refutation("It was sent under a ceiling with no price or no output cap, so nothing bounded its cost.");
  }
  const reserve = BigInt(body.reserve ?? 0);
  const bound = reserveFor(route.price, metered ? boundInput(body, meter) : 0, body.maxOutput);
  if (reserve < bound) {
    throw new Refutation(`It reserved ${formatDollars(reserve)}, and could have cost ${formatDollars(bound)}.`);
  }
  if (spent + outstanding + reserve > ceiling) {
    throw new Refutation(`Its reserve did not fit under the ceiling of ${formatDollars(ceiling)}.`);
  }
}
