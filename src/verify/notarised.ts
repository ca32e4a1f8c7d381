// Follows a record's grants, receipts and statements, and refutes any that does not fit the events around it.

import type { Entry } from "../core/events.ts";
import { emptyLedger, formatDollars, settle } from "../core/ledger.ts";
import type { Route } from "../core/route.ts";
import type { State } from "../core/state.ts";
import { counted } from "../core/text.ts";
import { type Grant, type Receipt, type Statement, termsOf } from "../proof/notarial.ts";
import { type Audit, Refutation } from "./claim.ts";

/** A request that was recorded while a grant was open, and has no receipt yet. */
interface Awaited {
  digest?: string;
  route?: Route;
  /** The reply or failure that followed it. */
  outcome?: Entry;
}

interface Open {
  grant: Grant;
  awaited: Map<number, Awaited>;
  numbers: Set<number>;
  highest: number;
}

export class Notarised {
  readonly ledger = emptyLedger();
  grant?: Grant;
  open?: Open;
  statement?: Statement;
  receipts = 0;
  /** Replies, and requests outside any grant, that no receipt covers. */
  readonly bare = new Set<number>();
  /** Requests that, by the count in a statement, the notary never forwarded. */
  readonly unsent: number[] = [];
  /** Replies that the notary got, and that reached the record too late for the conversation. */
  readonly late: number[] = [];
  private readonly pending = new Map<string, Awaited>();

  constructor(private readonly audit: Audit) {}

  /** Takes the events that are not the notary's. */
  follow(entry: Entry, state: State): void {
    if (entry.kind === "request") {
      const awaited = { digest: entry.body?.digest, route: state.lanes.get(entry.lane)?.route };
      this.pending.set(entry.lane, awaited);
      if (this.open) this.open.awaited.set(entry.seq, awaited);
      else this.bare.add(entry.seq);
    } else if (entry.kind === "reply" || entry.kind === "failure") {
      const awaited = this.pending.get(entry.lane);
      this.pending.delete(entry.lane);
      if (awaited) awaited.outcome = entry;
      if (entry.kind === "reply") this.bare.add(entry.seq);
    }
  }

  addGrant(grant: Grant, { session }: State): void {
    if (grant.session !== session?.id) throw new Refutation(`It is a grant for another session, ${grant.session}.`);
    if (this.open) throw new Refutation("It is a grant, and the one before it has no statement.");
    if (grant.previous !== this.grant?.id || BigInt(grant.spent) !== this.ledger.spent) {
      throw new Refutation("It is a grant that does not follow from the one before, so one was left out.");
    }
    this.grant = grant;
    this.statement = undefined;
    this.open = { grant, awaited: new Map(), numbers: new Set(), highest: -1 };
  }

  /** `before` is the event just before the receipt, which must be the outcome that it commits to. */
  addReceipt(receipt: Receipt, before: Entry | undefined): void {
    const open = this.openFor(receipt, "receipt");
    const awaited = open.awaited.get(receipt.request);
    if (!awaited || open.numbers.has(receipt.number) || receipt.request >= receipt.size) {
      throw new Refutation(`It is a receipt for event ${receipt.request}, which is not a request that lacks one.`);
    }
    if ((awaited.digest ?? receipt.digest) !== receipt.digest) {
      throw new Refutation("The request that the notary forwarded is not this one.", receipt.request);
    }
    if (awaited.route && JSON.stringify(termsOf(awaited.route)) !== JSON.stringify(receipt.route)) {
      throw new Refutation(
        "Its recorded model, quirks, address or price is not the one in its receipt.",
        receipt.request,
      );
    }
    const isLate = before?.kind === "notary.outcome" && awaited.outcome?.kind === "failure";
    const isInPlace = before === awaited.outcome && before?.kind === receipt.outcome;
    if (!before || !(isLate || isInPlace) || before.commitment !== receipt.commitment) {
      throw new Refutation(
        `It is not the ${receipt.outcome} that the notary's receipt commits to.`,
        awaited.outcome?.seq,
      );
    }
    if (isLate && receipt.outcome === "reply") this.late.push(before.seq);
    if (settle(this.ledger, receipt, receipt.route.price, BigInt(receipt.reserve)) !== BigInt(receipt.charge)) {
      throw new Refutation("The receipt's charge does not follow from its usage and prices.");
    }
    this.bare.delete(before.seq);
    open.awaited.delete(receipt.request);
    open.numbers.add(receipt.number);
    open.highest = Math.max(open.highest, receipt.number);
    this.receipts++;
  }

  addStatement(statement: Statement): void {
    const { numbers, highest, awaited } = this.openFor(statement, "statement");
    if (statement.calls !== numbers.size || highest >= statement.calls) {
      const has = counted(numbers.size, "receipt");
      throw new Refutation(`The notary states ${counted(statement.calls, "call")}, and the record has ${has}.`);
    }
    if (BigInt(statement.total) !== this.ledger.spent) {
      const [stated, added] = [BigInt(statement.total), this.ledger.spent].map(formatDollars);
      throw new Refutation(`The notary states a total of ${stated}, and the receipts add up to ${added}.`);
    }
    for (const request of awaited.keys()) this.unsent.push(request);
    this.statement = statement;
    this.open = undefined;
  }

  /** In a grant that is still open, a gap in the numbers is honest only if some request could fill it. */
  finish(): void {
    const { open } = this;
    if (open && open.highest + 1 - open.numbers.size > open.awaited.size) {
      throw new Refutation("The receipts' numbers have a gap: the notary forwarded a call that is not in the record.");
    }
  }

  private openFor({ grant, size, root }: Receipt | Statement, what: string): Open {
    if (this.open?.grant.id !== grant) throw new Refutation(`It is a ${what} under a grant that is not open here.`);
    if (this.audit.headAt(size)?.root !== root) {
      throw new Refutation(`By this ${what}, the first ${size} events were different when the notary saw their root.`);
    }
    return this.open;
  }
}
