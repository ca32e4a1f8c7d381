// What a claim is written against. Claims share one pass of the core fold, so verifying stays linear.
import type { Entry, Json } from "../core/events.ts";
import type { State } from "../core/state.ts";
import type { Primitives } from "../proof/primitives.ts";
import type { CheckedRecord } from "../proof/record.ts";
import type { Evidence } from "./evidence.ts";
import type { Trust } from "./trust.ts";

export const CLAIMS = [
  "integrity",
  "witnessed",
  "exchanges",
  "complete",
  "budget",
  "edits",
  "flows",
  "freshness",
] as const;
export type ClaimName = (typeof CLAIMS)[number];

export type Status = "verified" | "self-attested" | "withheld" | "absent" | "failed";

export interface Verdict {
  status: Status;
  /** Why, in a plain sentence. It may quote the record, so a screen must treat it as text. */
  cause: string;
  /** The first event at fault. */
  event?: number;
  /** More sentences, one a line. */
  notes?: string[];
  /** Figures for programs and pages. */
  data?: Json;
}

/** Thrown by an observer or a claim, it fails the claim. So does any other error, since evidence may be hostile. */
export class Refutation extends Error {
  constructor(
    cause: string,
    /** The event in view, unless given. */
    readonly event?: number,
  ) {
    super(cause);
  }
}

export interface Observer {
  /**
   * Called for each event in order, with the state before it. A core event's body has its declared shape, and a
   * plugin's is unchecked. Any body may be withheld. Return a promise only when there is something to wait for.
   */
  see?(entry: Entry, before: State): void | Promise<void>;
}

export interface Audit {
  readonly evidence: Evidence;
  readonly trust: Trust;
  readonly primitives: Primitives;
  /** Its commitments and checkpoints hold, or no claim would be started. */
  readonly record: CheckedRecord;
  /** The record's checkpoint of this size. */
  headAt(size: number): CheckedRecord["heads"][number] | undefined;
  /**
   * The one instance of an observer that several claims share. Ask for it at the start, not during the pass.
   * It sees each event before they do, and if it throws they all fail.
   */
  use<T extends Observer>(start: (audit: Audit) => T): T;
  /** Another claim's verdict, for use in `conclude`. Two claims must not wait for each other. */
  verdict(claim: ClaimName): Promise<Verdict>;
}

export type Claim = (audit: Audit) => Observer & { conclude(state: State): Verdict | Promise<Verdict> };
