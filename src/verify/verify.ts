import { isKind } from "../core/events.ts";
import type { Primitives } from "../proof/primitives.ts";
import { type CheckedRecord, checkRecord, type Fault } from "../proof/record.ts";
import { CLAIMS, type ClaimName, type Verdict } from "./claim.ts";
import { budget } from "./claims/budget.ts";
import { complete } from "./claims/complete.ts";
import { edits } from "./claims/edits.ts";
import { exchanges } from "./claims/exchanges.ts";
import { flows } from "./claims/flows.ts";
import { freshness } from "./claims/freshness.ts";
import { integrity } from "./claims/integrity.ts";
import { witnessed } from "./claims/witnessed.ts";
import type { Evidence } from "./evidence.ts";
import { judge } from "./pass.ts";
import { misshapen } from "./shapes.ts";
import type { Trust } from "./trust.ts";
import { sentence } from "./words.ts";

/** Each `branch` and `unmask` folds its history again, so without a bound a small record could take hours. */
const MAX_REFOLDED = 20_000_000;
const TOO_BRANCHED =
  "the histories behind the record's branches add up to over 20 million events, which is the verifier's limit";

export interface Report {
  /** No claim failed. That is not to say that any was verified: see `unmet`. */
  ok: boolean;
  session?: string;
  /** The number of events, and their root, at the last good checkpoint. */
  size: number;
  root?: string;
  claims: Record<ClaimName, Verdict>;
}

/** Judges each claim. It runs nothing that is in the evidence, and bad evidence gives a verdict, never an error. */
export async function verify(evidence: Evidence, trust: Trust, primitives: Primitives): Promise<Report> {
  const record = await checkRecord(primitives, evidence.record);
  const fault = record.fault ?? unreadable(record);
  const claims = fault
    ? integrityOnly({ status: "failed", event: fault.event, cause: sentence(fault.cause) }).claims
    : await judge(
        { evidence, trust, primitives, record },
        { integrity, witnessed, exchanges, complete, budget, edits, flows, freshness },
      );
  const [first] = record.events;
  return {
    ok: Object.values(claims).every(({ status }) => status !== "failed"),
    session: isKind(first, "session") ? first.body.id : undefined,
    size: record.events.length,
    root: record.heads.at(-1)?.root,
    claims,
  };
}

/** The claims that failed, and the required ones that are anything less than verified. */
export const unmet = ({ claims }: Report, required: readonly ClaimName[] = []): ClaimName[] =>
  CLAIMS.filter(
    (name) => claims[name].status === "failed" || (required.includes(name) && claims[name].status !== "verified"),
  );

function unreadable({ events }: CheckedRecord): Fault | undefined {
  if (!events.length) return { event: 0, cause: "it is missing, or no whole checkpoint follows it" };
  const depths: number[] = [];
  let refolded = 0;
  for (const entry of events) {
    const depth = (depths[entry.parent ?? -1] ?? 0) + 1;
    depths.push(depth);
    if (entry.kind === "branch" || entry.kind === "unmask") refolded += depth;
    const cause = refolded > MAX_REFOLDED ? TOO_BRANCHED : misshapen(entry);
    if (cause) return { event: entry.seq, cause };
  }
  return undefined;
}

/** A report in which only integrity was judged. */
export function integrityOnly(integrity: Verdict, why = "Not checked, because the evidence is not sound."): Report {
  const skipped: Verdict = { status: "absent", cause: why };
  const claims = Object.fromEntries(CLAIMS.map((name) => [name, skipped])) as Report["claims"];
  return { ok: integrity.status !== "failed", size: 0, claims: { ...claims, integrity } };
}
