// An answer is as of its oldest input. The auditor's own dates for the versions that they hold replace the record's.
import { type Entry, isKind, MAIN } from "../../core/events.ts";
import type { State } from "../../core/state.ts";
import { parseNotarial } from "../../proof/notarial.ts";
import { toHex } from "../../proof/primitives.ts";
import {
  type Ages,
  describeAges,
  type Input,
  inputsOf,
  limitsOf,
  NO_AGES,
  staleness,
  withInput,
} from "../../rules/as-of.ts";
import { spelled } from "../../rules/flows.ts";
import { maxAge } from "../../rules/provenance-schema.ts";
import { type Claim, Refutation, type Verdict } from "../claim.ts";
import { recordedPolicy, usesOf } from "../provenance.ts";

/** The gate is asked a moment before the request is recorded. */
const GRACE_MS = 60_000;
/** A receipt is dated when its call ends. */
const LONGEST_CALL_MS = 3_600_000;

export const freshness: Claim = ({ trust, primitives, verdict }) => {
  const versions = new Map(Object.entries(trust.versions ?? {}).map(([name, text]) => [name, Date.parse(text)]));
  const ownPolicy = recordedPolicy("freshness", maxAge);
  /** By event: the inputs of its branch. */
  const ages: Ages[] = [];
  let limits = { policy: undefined as unknown, of: limitsOf({}, "/") };
  let [inputs, held] = [0, 0];
  let hidden: number | undefined;

  /** The auditor's date for a result, if its whole text is a version that they hold. */
  function heldDate(entry: Entry): number | undefined {
    if (!versions.size || !isKind(entry, "result")) return undefined;
    return versions.get(`sha256:${toHex(primitives.sha256(entry.body.text))}`);
  }

  /** A read whose stamp is gone, or names another source, is still a read of that file. */
  function sourceOf(entry: Entry, state: State): string {
    if (!limits.policy || !isKind(entry, "result") || entry.body.status !== "ok") return "";
    const { run } = usesOf(entry.body.call, entry.lane, state);
    const isFile = run?.tool === "read" && entry.body.details !== undefined;
    return isFile ? spelled(state.session?.cwd ?? "/", String(run.args.path)) : "";
  }

  function checkAges(request: number, time: number): void {
    for (const input of ages[request]?.limited ?? []) {
      const cause = staleness(input, limits.of, time);
      if (cause) throw new Refutation(`${cause} It was sent at event ${request}.`, input.event);
    }
  }

  return {
    see(entry, state) {
      const policy = trust.maxAge ?? ownPolicy(state);
      if (policy !== limits.policy && state.session) limits = { policy, of: limitsOf(policy ?? {}, state.session.cwd) };
      let now = ages[entry.parent ?? -1] ?? NO_AGES;
      for (const found of inputsOf(entry)) {
        const known = heldDate(entry);
        const date = known ?? versions.get(found.version ?? "") ?? found.date;
        const named = limits.of(found.source) ? "" : sourceOf(entry, state);
        const input: Input = { ...found, source: limits.of(named) ? named : found.source, date };
        now = withInput(now, input, limits.of);
        inputs++;
        held += Number(known !== undefined);
      }
      ages.push(now);
      if (entry.body === undefined && (entry.kind === "result" || entry.kind === "message")) hidden ??= entry.seq;
      if (entry.kind === "request") checkAges(entry.seq, entry.time - GRACE_MS);
      if (!now.limited.length || !isKind(entry, "notary.receipt")) return;
      // A header's time is the runtime's word, and a receipt's is not.
      const receipt = parseNotarial(primitives, "receipt", entry.body.note)?.fields;
      if (receipt?.outcome === "reply") checkAges(receipt.request, receipt.time - LONGEST_CALL_MS);
    },

    async conclude(state): Promise<Verdict> {
      const answer = ages[state.lanes.get(MAIN)?.leaf ?? -1] ?? NO_AGES;
      if (!inputs) return { status: "absent", cause: "No input was read." };
      const cause = describeAges(answer);
      const data = {
        asOf: answer.undated ? null : (answer.oldest?.date ?? null),
        inputs,
        held,
        undated: answer.undated,
      };
      if (hidden !== undefined)
        return { status: "withheld", event: hidden, cause: `Inputs were left out. ${cause}`, data };
      if (held < inputs) return { status: answer.oldest ? "self-attested" : "absent", cause, data };
      const known = `${cause} The trust file holds each input's version.`;
      return (await verdict("exchanges")).status === "verified"
        ? { status: "verified", cause: known, data }
        : { status: "self-attested", cause: `${known} No notary vouches that the model was sent them.`, data };
    },
  };
};
