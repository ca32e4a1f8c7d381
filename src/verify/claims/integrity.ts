// The commitments and checkpoints hold before any claim starts. This adds keys, blobs, order and what is missing.

import { codeOf, messageOf } from "../../core/errors.ts";
import { type BlobRef, type Entry, isKind } from "../../core/events.ts";
import { counted } from "../../core/text.ts";
import { blobsIn, prunedIn } from "../../proof/blobs.ts";
import { type Audit, type Claim, Refutation } from "../claim.ts";
import { checkAncestry } from "../links.ts";
import { order } from "../order.ts";
import { eventList } from "../words.ts";
import { receipts } from "./receipts.ts";

export const integrity: Claim = (audit) => {
  const { record, trust } = audit;
  const notary = audit.use(receipts);
  audit.use(order);
  return {
    async conclude({ session }) {
      const { events, heads } = record;
      const { original } = audit.evidence;
      if (original !== undefined && original !== session?.id) {
        throw new Refutation(`It is stored as session ${original}, and is the record of ${session?.id}.`, 0);
      }
      const { erased, withheld, unfinished } = hollows(audit);
      const lacking = await checkBlobs(audit, events, original !== undefined);
      const ancestry = await checkAncestry(audit);
      for (const parent of ancestry.parents) {
        await checkBlobs(audit, parent.record.events).catch((error) => {
          throw new Refutation(`In session ${parent.session}, which it was forked from: ${messageOf(error)}`, 0);
        });
      }
      if (record.torn.length) {
        const bytes = counted(record.torn.length, "byte");
        throw new Refutation(
          `The record ends in ${bytes} that no checkpoint covers. A crash looks the same: resuming the session sets them aside.`,
          events.length,
        );
      }
      for (const [at, { key }] of heads.entries()) {
        if (key === heads[at - 1]?.key || trust.keys?.includes(key) || (await notary.binds(key))) continue;
        throw new Refutation(`It is signed by a key that is not trusted: ${key}`, heads[at - 1]?.size ?? 0);
      }
      const pruned = prunedIn(events).size;
      const notes = [
        pruned && `Pruned: ${counted(pruned, "file")} of long output.`,
        erased.length && `Erased: ${eventList(erased)}.`,
        withheld.length && `Withheld: ${eventList(withheld)}.`,
        unfinished.length && `Recorded as erased, yet still there: ${eventList(unfinished)}.`,
        ancestry.parents[0] &&
          `Forked from session ${ancestry.parents[0].session}, whose record matches the copy. Check that session for the proof of events 1 to ${session?.parent?.event}.`,
        ancestry.lacking && `It descends from session ${ancestry.lacking}, whose record was not supplied.`,
      ].filter((note) => typeof note === "string");
      const data = { erased, withheld, keys: [...new Set(heads.map(({ key }) => key))] };
      if (session?.imported !== undefined) {
        const cause = `Its history was imported from ${session.imported}, and is unproven. It is unchanged since then.`;
        return { status: "self-attested", cause, notes, data };
      }
      if (lacking.length) {
        const cause = `The record holds, but the stored files of ${eventList(lacking)} were not supplied.`;
        return { status: "withheld", cause, event: lacking[0], notes, data };
      }
      const size = `${counted(events.length, "event")} and ${counted(heads.length, "checkpoint")}`;
      return { status: "verified", cause: `${size} are as a trusted key signed them.`, notes, data };
    },
  };
};

function hollows({ record: { events }, evidence }: Audit) {
  const named = new Set(events.flatMap((entry) => (isKind(entry, "erase") ? entry.body.events : [])));
  const gone = events.filter(({ body }) => body === undefined).map(({ seq }) => seq);
  const withheld = gone.filter((seq) => !named.has(seq));
  if (evidence.original && withheld.length) {
    throw new Refutation("Its body was removed, and no erase event records that.", withheld[0]);
  }
  const unfinished = [...named].filter((seq) => events[seq]?.body);
  return { erased: gone.filter((seq) => named.has(seq)), withheld, unfinished };
}

/** Returns the events whose blobs were not supplied. */
async function checkBlobs(audit: Audit, events: Entry[], needed = false): Promise<number[]> {
  const checked = new Map<string, string>();
  const lacking = new Set<number>();
  const pruned = prunedIn(events);
  for (const { seq, body } of events) {
    for (const ref of blobsIn(body)) {
      const id = `${ref.sha256} ${ref.size} ${ref.blob}`;
      const found = checked.get(id) ?? (await checkBlob(audit, ref));
      checked.set(id, found);
      if (found === "altered") throw new Refutation(`Its stored file ${ref.blob} was altered.`, seq);
      if (found !== "missing" || pruned.has(ref.blob)) continue;
      if (needed) throw new Refutation(`Its stored file ${ref.blob} is missing.`, seq);
      lacking.add(seq);
    }
  }
  return [...lacking];
}

/** Hashes as it streams, since spilled output can be very large. */
async function checkBlob({ evidence: { blobs }, primitives }: Audit, ref: BlobRef) {
  const hasher = primitives.hasher();
  let size = 0;
  try {
    for await (const chunk of blobs.stream(ref.blob)) {
      hasher.update(chunk);
      size += chunk.length;
    }
  } catch (error) {
    if (codeOf(error) === "not_found") return "missing";
    throw error;
  }
  return size === ref.size && primitives.toBase64(hasher.digest()) === ref.sha256 ? "sound" : "altered";
}
