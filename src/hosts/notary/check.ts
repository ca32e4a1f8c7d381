// What a record cannot show by itself: that the notary has no later grant for its session.

import { SwornError } from "../../core/errors.ts";
import { isKind } from "../../core/events.ts";
import { counted } from "../../core/text.ts";
import type { NotaryClient } from "../../plugin/notary-api.ts";
import { primitives } from "../../plugin/primitives.ts";
import { checkRecord } from "../../proof/record.ts";
import { BUNDLE_MAGIC, readBundle } from "../../verify/bundle.ts";

/** `file` is a bundle or a record. Returns a sentence if it is up to date, and throws `tampered` if not. */
export async function checkLatest(client: NotaryClient, file: Uint8Array): Promise<string> {
  const isBundle = Buffer.from(file.subarray(0, BUNDLE_MAGIC.length)).toString() === BUNDLE_MAGIC;
  const { events, fault } = await checkRecord(primitives, isBundle ? readBundle(primitives, file).record : file);
  const [first] = events;
  if (fault || !isKind(first, "session")) throw new SwornError("tampered", "That is not a sound record or bundle.");
  const session = first.body.id;
  const { notes } = await client.ask<{ notes: string[] }>("chain", { session });
  if (!notes.length) throw new SwornError("tampered", `The notary has no grant for session ${session}.`);
  const recorded = new Set(
    events.flatMap((entry) =>
      isKind(entry, "notary.grant") || isKind(entry, "notary.statement") ? entry.body.note : [],
    ),
  );
  const lacking = notes.filter((note) => !recorded.has(note)).length;
  if (lacking) {
    const what = counted(lacking, "grant or statement", "grants or statements");
    throw new SwornError("tampered", `Session ${session} went on: the notary has ${what} that this record lacks.`);
  }
  if (notes.length % 2) throw new SwornError("tampered", `Session ${session} has a grant that is still open.`);
  return `The record has every grant and statement that the notary holds for session ${session}.`;
}
