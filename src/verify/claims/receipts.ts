// What a notary adds to other claims. It is one observer, shared by `audit.use(receipts)`.
import type { State } from "../../core/state.ts";
import type { Audit, Observer, Verdict } from "../claim.ts";
import type { KeyField } from "../trust.ts";

/** The notaries' keys in the trust file, as optional `zod/mini` schemas. */
export const trustKeys = (_key: KeyField) => ({});

export interface Receipts extends Observer {
  /** Whether a trusted grant binds this signing key to the session. It is asked after the pass. */
  binds(key: string): boolean | Promise<boolean>;
  /** The claim's verdict, given the one that the record alone supports: self-attested, withheld or absent. */
  lift(claim: "exchanges" | "budget", own: Verdict, state: State): Verdict | Promise<Verdict>;
}

export const receipts = (_audit: Audit): Receipts => ({
  binds: () => false,
  lift: (_claim, own) => own,
});
