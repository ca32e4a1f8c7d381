// The heads log's leaves, C2SP cosignatures, and the body of a witness's `add-checkpoint` call.
import { formatHead, linesOf } from "./lines.ts";
import { type Key, type Note, parseNote, signatureBy } from "./note.ts";
import { concat, type Data, decodeBase64, type Primitives } from "./primitives.ts";

/** The names under which a heads log and its cosigned checkpoints travel with a record. */
export const HEADS_LOG = "heads/log";
export const COSIGNED = "heads/cosigned/";

const MAX_PROOF_LINES = 63;
/** The last second of the year 9999. */
const LATEST_TIME = 253_402_300_799n;

/** Each whole line is a leaf, even one that a power cut tore. */
export const leavesOf = (log: Uint8Array): Data[] =>
  Array.from(linesOf(log), ({ text, start, end }) => text ?? log.subarray(start, end - 1));

/** The root in a leaf, if the leaf is a head of this session. */
export function rootIn(primitives: Primitives, leaf: Data, session: string): string | undefined {
  const root = typeof leaf === "string" ? /^\{"root":"([A-Za-z0-9+/]{43}=)"/.exec(leaf)?.[1] : undefined;
  return root && leaf === formatHead(primitives, session, root) ? root : undefined;
}

const cosignedText = (checkpoint: string, seconds: bigint) => `cosignature/v1\ntime ${seconds}\n${checkpoint}`;

/** The signature line of a witness whose key is of the cosignature type. */
export function cosign(
  primitives: Primitives,
  checkpoint: string,
  seconds: number,
  key: Key,
  sign: (message: string) => Uint8Array,
): string {
  const time = new Uint8Array(8);
  new DataView(time.buffer).setBigUint64(0, BigInt(seconds));
  const signature = sign(cosignedText(checkpoint, BigInt(seconds)));
  return `— ${key.name} ${primitives.toBase64(concat(key.id, time, signature))}\n`;
}

/** When this witness cosigned the note, in seconds. Undefined if it has no line there, and false if its line is bad. */
export async function cosignedAt(primitives: Primitives, note: Note, key: Key): Promise<number | false | undefined> {
  const blob = signatureBy(note, key);
  if (!blob) return undefined;
  if (blob.length !== 72) return false;
  const seconds = new DataView(blob.buffer, blob.byteOffset).getBigUint64(0);
  const sound = await primitives.verify(key.publicKey, cosignedText(note.text, seconds), blob.subarray(8));
  return sound && seconds <= LATEST_TIME && Number(seconds);
}

export const formatSubmission = (primitives: Primitives, old: number, proof: Uint8Array[], note: string): string =>
  `${[`old ${old}`, ...proof.map(primitives.toBase64)].join("\n")}\n\n${note}`;

export function parseSubmission(
  primitives: Primitives,
  body: string,
): { old: number; proof: Uint8Array[]; note: Note } | undefined {
  const split = body.indexOf("\n\n");
  const [first = "", ...lines] = body.slice(0, Math.max(split, 0)).split("\n");
  const [, old] = /^old (0|[1-9]\d{0,14})$/.exec(first) ?? [];
  const note = old && lines.length <= MAX_PROOF_LINES && parseNote(primitives, body.slice(split + 2));
  if (!note) return undefined;
  const proof = lines.map((line) => decodeBase64(primitives, line));
  return proof.every((hash) => hash?.length === 32)
    ? { old: Number(old), proof: proof as Uint8Array[], note }
    : undefined;
}
