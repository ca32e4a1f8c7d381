// One event as a C2SP tlog-proof. Its `extra` is the event's line, from which the leaf is worked out again.
import { SwornError } from "../core/errors.ts";
import type { Header } from "../core/events.ts";
import { commitTo, formatEventLine, parseEventLine } from "../proof/lines.ts";
import { isSignedBy, parseCheckpoint, parseKeys, parseNote } from "../proof/note.ts";
import { decodeBase64, type Primitives } from "../proof/primitives.ts";
import { checkInclusion, hashesOf, proveInclusion } from "../proof/proofs.ts";
import type { CheckedRecord } from "../proof/record.ts";
import { leafHash } from "../proof/tree.ts";
import { Refutation, type Verdict } from "./claim.ts";
import { eventLines } from "./hollow.ts";
import type { Trust } from "./trust.ts";

export const PROOF_MAGIC = "c2sp.org/tlog-proof@v1";
const LONGEST_PATH = 64;

/** Proves an event of a sound record against its last checkpoint. */
export function proveEvent(
  primitives: Primitives,
  record: { bytes: Uint8Array; heads: CheckedRecord["heads"] },
  seq: number,
  withBody: boolean,
): string {
  const head = record.heads.at(-1);
  const lines = [...eventLines(record.bytes.subarray(0, head?.end ?? 0))].map(({ line }) => line);
  const line = lines[seq];
  if (!head || !line) {
    throw new SwornError("usage", `There is no event ${seq}: the record has events 0 to ${lines.length - 1}.`);
  }
  const leaves = lines.map(({ header }) => leafHash(primitives, header));
  const path = proveInclusion(seq, head.size, hashesOf(primitives, leaves)).map(primitives.toBase64);
  const extra = new TextEncoder().encode(formatEventLine(withBody ? line : { header: line.header }));
  return [PROOF_MAGIC, `extra ${primitives.toBase64(extra)}`, `index ${seq}`, ...path, "", head.note].join("\n");
}

function parseProof(primitives: Primitives, text: string) {
  const split = text.indexOf("\n\n");
  const [magic, extra = "", index = "", ...rest] = text.slice(0, Math.max(split, 0)).split("\n", LONGEST_PATH + 4);
  const path = rest.flatMap((hash) => decodeBase64(primitives, hash) ?? []);
  const stored = new TextDecoder("utf-8", { ignoreBOM: true }).decode(decodeBase64(primitives, extra.slice(6)));
  const line = extra.startsWith("extra ") && stored.endsWith("\n") && parseEventLine(stored.slice(0, -1));
  const note = parseNote(primitives, text.slice(split + 2));
  const checkpoint = note && parseCheckpoint(primitives, note.text);
  const session = /^sworn\/session\/([\w-]+)$/.exec(checkpoint?.origin ?? "")?.[1];
  const framed = magic === PROOF_MAGIC && /^index (0|[1-9]\d*)$/.test(index) && path.length === rest.length;
  if (!framed || !line || !checkpoint || !session) {
    throw new Refutation("The proof is damaged, or is not of an event of a Sworn session.");
  }
  return { index: Number(index.slice(6)), path, line, note, checkpoint, session };
}

/** Throws a `Refutation` unless the proof holds. */
export async function checkEventProof(primitives: Primitives, text: string, trust: Trust) {
  const { index, path, line, note, checkpoint, session } = parseProof(primitives, text);
  const keys = parseKeys(primitives, trust.keys);
  if (!(await Promise.all(keys.map((key) => isSignedBy(primitives, note, key)))).includes(true)) {
    throw new Refutation("Its checkpoint is not signed by a trusted key.", index);
  }
  if (!checkInclusion(primitives, { index, hash: leafHash(primitives, line.header) }, checkpoint, path)) {
    throw new Refutation("It is not in the tree that the checkpoint signs.", index);
  }
  const { kind, time, commitment }: Header = JSON.parse(line.header);
  const { content } = line;
  if (content && commitTo(primitives, content.salt, content.body) !== commitment) {
    throw new Refutation("Its body was altered: it does not match its commitment.", index);
  }
  const verdict: Verdict = {
    status: "verified",
    cause: `Event ${index} (${kind}) is in the session, as a trusted key signed it. This shows nothing of the others.`,
    notes: [content ? `Its body: ${content.body}` : "Its body is withheld."],
    data: { event: index, kind, time, body: content?.body },
  };
  return { verdict, session, size: checkpoint.size, root: primitives.toBase64(checkpoint.root) };
}
