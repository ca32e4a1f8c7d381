// Loads a record in order to continue it, and refuses one that was tampered with.
//
// A full check costs a signature per commit. So a writer that closes cleanly leaves a seal: a signed note with the
// digest of the whole file and the tree's frontier. Bytes that match their seal are the bytes that this key wrote.
import { SwornError } from "../core/errors.ts";
import { type Entry, isKind } from "../core/events.ts";
import type { Head, Signer } from "../core/seams.ts";
import { emptyState, fold, type State } from "../core/state.ts";
import { primitives } from "../plugin/primitives.ts";
import { isSignedBy, parseNote } from "../proof/note.ts";
import type { Hasher } from "../proof/primitives.ts";
import { type CheckedRecord, checkRecord, type Fault, readEvents } from "../proof/record.ts";
import { Tree } from "../proof/tree.ts";
import { keyOf, signNote } from "./signing.ts";

export interface Stored {
  state: State;
  tree: Tree;
  head?: Head;
  /** The length and running digest of the committed bytes. */
  length: number;
  digest: Hasher;
  /** The committed bytes, while a torn commit still follows them on disk. */
  untorn?: Uint8Array;
}

export const nothingStored = (): Stored => ({
  state: emptyState(),
  tree: new Tree(primitives),
  length: 0,
  digest: primitives.hasher(),
});

const sealStart = (id: string, digest: Hasher) => `sworn/seal/${id}\n${primitives.toBase64(digest.copy().digest())}\n`;

export function sealOf(id: string, { head, tree, digest }: Stored, signer: Signer): Promise<string> {
  const frontier = tree.frontier.map(primitives.toBase64);
  return signNote(signer, `${sealStart(id, digest)}${JSON.stringify({ head, frontier })}\n`);
}

export async function loadStored(
  id: string,
  bytes: Uint8Array,
  seal: string | undefined,
  signer: Signer,
): Promise<Stored> {
  return (await loadSealed(id, bytes, seal ?? "", signer)) ?? loadChecked(id, bytes, signer);
}

function digestOf(bytes: Uint8Array): Hasher {
  const digest = primitives.hasher();
  digest.update(bytes);
  return digest;
}

async function loadSealed(id: string, bytes: Uint8Array, seal: string, signer: Signer): Promise<Stored | undefined> {
  const note = parseNote(primitives, seal);
  if (!note) return undefined;
  const signed = isSignedBy(primitives, note, keyOf(signer));
  const digest = digestOf(bytes);
  const start = sealStart(id, digest);
  if (!note.text.startsWith(start) || !(await signed)) return undefined;
  const { head, frontier }: { head: Head; frontier: string[] } = JSON.parse(note.text.slice(start.length));
  const tree = new Tree(primitives, head.size, frontier.map(primitives.fromBase64));
  return { state: fold(readEvents(bytes)), tree, head, length: bytes.length, digest };
}

async function loadChecked(id: string, bytes: Uint8Array, signer: Signer): Promise<Stored> {
  const checked = await checkRecord(primitives, bytes);
  const fault = faultIn(checked, id, signer);
  if (fault) {
    const fork = fault.event > 0 ? ` To go on from the last good event, run: sworn run --session ${id} --fork` : "";
    const what = `Session ${id} was tampered with or damaged at event ${fault.event}: ${fault.cause}.`;
    throw new SwornError("tampered", `${what} It will not be continued.${fork}`);
  }
  const last = checked.heads.at(-1);
  const length = last?.end ?? 0;
  const head = last && { size: last.size, root: last.root, note: last.note };
  return { state: fold(checked.events), tree: checked.tree, head, length, digest: digestOf(bytes.subarray(0, length)) };
}

/** The first reason not to show this record to a model. */
export function faultIn({ events, heads, fault }: CheckedRecord, id: string, signer: Signer): Fault | undefined {
  const [first] = events;
  if (isKind(first, "session") && first.body.id !== id) return { event: 0, cause: `it belongs to ${first.body.id}` };
  const foreign = heads.findIndex(({ key }) => key !== signer.key && !signer.trusted?.includes(key));
  if (foreign >= 0) {
    const cause = `it is signed by ${heads[foreign]?.key}, which is neither this machine's key nor one of trustedKeys`;
    return { event: heads[foreign - 1]?.size ?? 0, cause };
  }
  const erased = new Set(events.flatMap((entry: Entry) => (isKind(entry, "erase") ? entry.body.events : [])));
  const hollow = events.find((entry) => entry.body === undefined && !erased.has(entry.seq));
  return hollow ? { event: hollow.seq, cause: "its body is missing, and no erasure is recorded" } : fault;
}
