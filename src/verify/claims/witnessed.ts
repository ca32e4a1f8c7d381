// Every head that the log has for the session must be a checkpoint of its record. All are scanned, because an
// inclusion proof would miss a second, conflicting one.
import { counted } from "../../core/text.ts";
import { isSignedBy, type Key, parseCheckpoint, parseKey, parseKeys, parseNote } from "../../proof/note.ts";
import { type Data, sameBytes } from "../../proof/primitives.ts";
import { hashesOf } from "../../proof/proofs.ts";
import { leafHash } from "../../proof/tree.ts";
import { COSIGNED, cosignedAt, HEADS_LOG, leavesOf, rootIn } from "../../proof/witnessing.ts";
import { type Audit, type Claim, Refutation, type Verdict } from "../claim.ts";

const MAX_CHECKPOINTS = 64;

export const witnessed: Claim = (audit) => ({ conclude: ({ session }) => judge(audit, session?.id ?? "") });

async function judge(audit: Audit, session: string): Promise<Verdict> {
  const { evidence, record, trust, primitives } = audit;
  const leaves = leavesOf(evidence.attachments.get(HEADS_LOG) ?? new Uint8Array());
  const sizes = new Map(record.heads.map(({ root, size }) => [root, size]));
  const heads: { index: number; size: number }[] = [];
  for (const [index, leaf] of leaves.entries()) {
    const root = rootIn(primitives, leaf, session);
    if (root === undefined) continue;
    const size = sizes.get(root);
    if (size === undefined) {
      const cause =
        "It was cut back, or has two histories: the heads log has a checkpoint of it that the record lacks.";
      throw new Refutation(cause, heads.at(-1)?.size ?? 0);
    }
    heads.push({ index, size });
  }

  const { length } = record.events;
  const keys = parseKeys(primitives, trust.witnesses);
  // A cosignature does not cover the witness's name, so one key under two names is one witness.
  const witnesses = [...new Map(keys.map((key) => [primitives.toBase64(key.publicKey), key])).values()];
  const quorum = trust.quorum ?? Math.floor(witnesses.length / 2) + 1;
  const notes = heads.length ? [`The heads log has ${counted(heads.length, "head")} of it, and none conflicts.`] : [];
  const cosigned = (await cosignatures(audit, leaves, witnesses))
    .map((found) => ({ ...found, events: heads.findLast(({ index }) => index < found.size)?.size ?? 0 }))
    .filter(({ events }) => events > 0)
    .sort((a, b) => b.events - a.events)
    .slice(0, quorum);
  if (cosigned.length < quorum) {
    const cause = cosigned.length
      ? `${counted(cosigned.length, "trusted witness", "trusted witnesses")} cosigned it, and the quorum is ${quorum}.`
      : "No trusted witness cosigned this session.";
    return { status: "absent", cause, notes };
  }

  const events = Math.min(...cosigned.map((found) => found.events));
  const time = new Date(Math.max(...cosigned.map(({ seconds }) => seconds)) * 1000).toISOString();
  const data = { events, time, witnesses: cosigned.map(({ name }) => name) };
  const by = `as of ${time}, by ${data.witnesses.join(", ")}`;
  if (events < length) {
    const cause = `Events ${events} to ${length - 1} are not yet witnessed. Those before them were fixed ${by}.`;
    return { status: "self-attested", cause, event: events, notes, data };
  }
  if (new Set(record.heads.map(({ key }) => key)).size > 1) {
    const cause = `It was fixed ${by}, but under the last of several keys. The logs of the others were not seen.`;
    return { status: "self-attested", cause, notes, data };
  }
  return { status: "verified", cause: `It has one history, fixed ${by}.`, notes, data };
}

/** The largest checkpoint of the log that each witness cosigned. */
async function cosignatures({ evidence, record, primitives }: Audit, leaves: Data[], witnesses: Key[]) {
  const notes = [...evidence.attachments].filter(([name]) => name.startsWith(COSIGNED));
  if (notes.length > MAX_CHECKPOINTS)
    throw new Refutation(`It comes with over ${MAX_CHECKPOINTS} cosigned checkpoints.`);
  if (!notes.length || !witnesses.length) return [];
  // The origin is tied to the session's key, or its holder could keep one log for each history.
  const logKey = parseKey(primitives, record.heads.at(-1)?.key ?? "") as Key;
  const hashAt = hashesOf(
    primitives,
    leaves.map((leaf) => leafHash(primitives, leaf)),
  );
  const best = new Map<Key, { name: string; size: number; seconds: number }>();
  for (const [, bytes] of notes) {
    const note = parseNote(primitives, new TextDecoder().decode(bytes));
    const checkpoint = note && parseCheckpoint(primitives, note.text);
    if (!note || !checkpoint) throw new Refutation("A cosigned checkpoint of the heads log is malformed.");
    if (checkpoint.origin !== logKey.name || !(await isSignedBy(primitives, note, logKey))) continue;
    const { size, root } = checkpoint;
    for (const witness of witnesses) {
      const seconds = await cosignedAt(primitives, note, witness);
      if (seconds === undefined) continue;
      if (seconds === false) throw new Refutation(`The cosignature of ${witness.name} is not genuine.`);
      if (size > leaves.length || !sameBytes(hashAt(0, size), root)) {
        throw new Refutation(`The heads log is not the one that ${witness.name} cosigned.`);
      }
      if (size > (best.get(witness)?.size ?? 0)) best.set(witness, { name: witness.name, size, seconds });
    }
  }
  return [...best.values()];
}
