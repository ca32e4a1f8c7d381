// What a notary adds to other claims. It is one observer, shared by `audit.use(receipts)`.

import { type Entry, isKind } from "../../core/events.ts";
import { formatDollars, parseDollars } from "../../core/ledger.ts";
import type { State } from "../../core/state.ts";
import { counted } from "../../core/text.ts";
import { type Notarial, parseNotarial } from "../../proof/notarial.ts";
import { isSignedBy, type Key, parseKeys, signatureBy } from "../../proof/note.ts";
import { type Audit, type Observer, Refutation, type Verdict } from "../claim.ts";
import { Notarised } from "../notarised.ts";
import { eventList } from "../words.ts";

const SIGNED = ["notary.grant", "notary.receipt", "notary.statement"];
const SIGNATURES_IN_FLIGHT = 256;

export const receipts = (audit: Audit): Receipts => new Receipts(audit);

/** It keeps a fault to itself until asked, so that a bad receipt fails the notary's claims and not `integrity`. */
export class Receipts implements Observer {
  readonly found: Notarised;
  private readonly notaries: Key[];
  private readonly signatures: Promise<unknown>[] = [];
  private readonly bound = new Set<string>();
  private fault?: Refutation;
  private overspent?: Refutation;
  /** The first of the notary's events that is withheld, and the first signer that the trust file does not name. */
  private hidden?: number;
  private stranger?: string;

  constructor(private readonly audit: Audit) {
    this.found = new Notarised(audit);
    this.notaries = parseKeys(audit.primitives, audit.trust.notaries);
  }

  see(entry: Entry, state: State): Promise<void> | undefined {
    if (entry.body === undefined && SIGNED.includes(entry.kind)) this.hidden ??= entry.seq;
    try {
      // Every grant is read, since it binds its key whatever is wrong elsewhere.
      const grant = isKind(entry, "notary.grant") && this.read("grant", entry, state);
      if (this.fault || this.hidden !== undefined) return undefined;
      if (grant) this.found.addGrant(grant, state);
      else if (isKind(entry, "notary.statement")) this.found.addStatement(this.read("statement", entry, state));
      else if (isKind(entry, "notary.receipt")) this.addReceipt(this.read("receipt", entry, state), entry.seq, state);
      else this.found.follow(entry, state);
    } catch (error) {
      if (!(error instanceof Refutation)) throw error;
      this.refute(error.message, error.event ?? entry.seq);
    }
    return this.signatures.length >= SIGNATURES_IN_FLIGHT ? this.drain() : undefined;
  }

  private addReceipt(receipt: Notarial["receipt"], seq: number, state: State): void {
    const { found } = this;
    found.addReceipt(receipt, state.events[seq - 1]);
    const ceiling = found.grant?.ceiling;
    if (receipt.charge === "0" || ceiling === undefined || found.ledger.spent <= BigInt(ceiling)) return;
    this.overspent ??= new Refutation(`It took the cost past the ceiling of ${formatDollars(BigInt(ceiling))}.`, seq);
  }

  private read<T extends keyof Notarial>(type: T, event: { seq: number; body: { note: unknown } }, state: State) {
    const { primitives } = this.audit;
    const parsed = parseNotarial(primitives, type, event.body.note);
    const [signature] = parsed?.note.signatures ?? [];
    if (!parsed || !signature) throw new Refutation(`It is not a well-formed ${type}.`);
    const { note, fields } = parsed;
    const notary = this.notaries.find((key) => signatureBy(note, key));
    if (!notary) this.stranger ??= signature.name;
    else {
      const judge = (genuine: boolean) => {
        if (!genuine) this.refute(`It is a ${type} that the notary did not sign.`, event.seq);
        else if ("key" in fields && fields.session === state.session?.id) this.bound.add(fields.key);
      };
      this.signatures.push(isSignedBy(primitives, note, notary).then(judge));
    }
    return fields;
  }

  private refute(cause: string, event: number): void {
    if (event < (this.fault?.event ?? Infinity)) this.fault = new Refutation(cause, event);
  }

  private async drain(): Promise<void> {
    await Promise.all(this.signatures);
    this.signatures.length = 0;
  }

  /** Whether a trusted grant binds this signing key to the session. It is asked after the pass. */
  async binds(key: string): Promise<boolean> {
    await this.drain();
    return this.bound.has(key);
  }

  /** Throws the first fault. Returns why the receipts fall short of proof, if they do. */
  async shortfall(): Promise<Verdict | undefined> {
    await this.drain();
    if (this.fault) throw this.fault;
    const { found, hidden, stranger } = this;
    if (hidden !== undefined) {
      return { status: "withheld", event: hidden, cause: "A grant, receipt or statement was left out." };
    }
    found.finish();
    if (!found.grant) return { status: "absent", cause: "No notary took part." };
    if (stranger !== undefined) {
      return { status: "self-attested", cause: `The trust file does not name the notary ${stranger}.` };
    }
    const [event] = found.bare;
    if (event === undefined) return undefined;
    return { status: "self-attested", event, cause: `No receipt covers ${eventList([...found.bare])}.` };
  }

  /** The claim's verdict, given the one that the record alone supports: self-attested, withheld or absent. */
  async lift(claim: "exchanges" | "budget", own: Verdict): Promise<Verdict> {
    const short = await this.shortfall();
    if (short?.status === "absent") return own;
    if (claim === "budget") this.checkCeilings();
    if (short) return withNote(short.status === "withheld" ? { ...own, ...short } : own, short);
    return claim === "budget" ? this.budget(own) : this.exchanges(own);
  }

  private checkCeilings(): void {
    const { budget } = this.audit.trust;
    const { spent } = this.found.ledger;
    if (this.overspent) throw this.overspent;
    if (budget === undefined || spent <= parseDollars(budget)) return;
    throw new Refutation(
      `The receipts add up to ${formatDollars(spent)}, past the trust file's ceiling of $${budget}.`,
    );
  }

  private exchanges(own: Verdict): Verdict {
    const { receipts, open, unsent, late } = this.found;
    const { requests, rebuilt } = (own.data ?? {}) as { requests?: number; rebuilt?: number };
    if (own.status !== "self-attested" || requests !== rebuilt) return own;
    if (open?.awaited.size) {
      return withNote(own, {
        cause: `The grant is open, and ${eventList([...open.awaited.keys()])} has no receipt yet.`,
      });
    }
    if (!receipts) return withNote(own, { cause: "The notary forwarded none of them." });
    const notes = [
      unsent.length && `Never forwarded by the notary: ${eventList(unsent)}.`,
      late.length && `Answered after the harness had given up, and never shown to the model: ${eventList(late)}.`,
    ].filter((note) => typeof note === "string");
    const cause = `${counted(receipts, "request")} rebuilt from the record, and each outcome matches the notary's receipt.`;
    return { status: "verified", cause, notes, data: { requests, rebuilt, receipts } };
  }

  /** Receipts carry the figures, so this holds even where the bodies are withheld. */
  private budget(own: Verdict): Verdict {
    const { receipts, statement, grant, ledger } = this.found;
    if (!statement) return withNote(own, { cause: "The last grant is not closed, so the notary has stated no total." });
    if (ledger.unpriced || !receipts) return own;
    const under = grant?.ceiling ? `under a ceiling of ${formatDollars(BigInt(grant.ceiling))}` : "with no ceiling";
    const cause = `${formatDollars(ledger.spent)} for ${counted(receipts, "call")} by the notary's receipts, ${under}.`;
    const assumed = `${formatDollars(ledger.assumed)} of it is whole reserves, for calls that reported no usage.`;
    const data = { spent: `${ledger.spent}`, ceiling: grant?.ceiling, calls: receipts, unpriced: 0 };
    return { status: "verified", cause, notes: ledger.assumed ? [assumed] : [], data };
  }
}

const withNote = (verdict: Verdict, { cause }: Pick<Verdict, "cause">): Verdict =>
  verdict.cause === cause ? verdict : { ...verdict, notes: [...(verdict.notes ?? []), cause] };
