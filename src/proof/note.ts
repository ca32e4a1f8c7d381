// C2SP signed notes: text that ends in a newline, an empty line, then one line for each signature:
//   — name base64(key id, signature)
import { concat, decodeBase64, type Primitives, sameBytes, toHex } from "./primitives.ts";

export const ED25519 = 0x01;
export const COSIGNATURE = 0x04;
const MAX_SIGNATURES = 100;

const FIELD = 2n ** 255n - 19n;
const ORDER_EIGHT = 0x05fc536d880238b13933c6d305acdfd5f098eff289f4c345b027b2c28f95e826n;
/** The y of each point of order 1, 2, 4 or 8. */
const LOW_ORDER = [0n, 1n, FIELD - 1n, ORDER_EIGHT, FIELD - ORDER_EIGHT];

export interface Key {
  name: string;
  id: Uint8Array;
  type: number;
  publicKey: Uint8Array;
}

export interface Note {
  text: string;
  signatures: { name: string; id: Uint8Array; signature: Uint8Array }[];
}

function keyId(primitives: Primitives, name: string, typedKey: Uint8Array): Uint8Array {
  return primitives.sha256(concat(new TextEncoder().encode(`${name}\n`), typedKey)).subarray(0, 4);
}

/** Anyone can sign for a key of low order, and OpenSSL accepts some of them. */
function isWeak(publicKey: Uint8Array): boolean {
  const y = BigInt.asUintN(255, BigInt(`0x${toHex(publicKey.toReversed())}`));
  return y >= FIELD || LOW_ORDER.includes(y);
}

export function formatKey(primitives: Primitives, name: string, publicKey: Uint8Array, type = ED25519): string {
  const typedKey = concat(Uint8Array.of(type), publicKey);
  return `${name}+${toHex(keyId(primitives, name, typedKey))}+${primitives.toBase64(typedKey)}`;
}

export function parseKey(primitives: Primitives, text: string): Key | undefined {
  const [, name, hex, encoded] = /^([^+\s]+)\+([0-9a-f]{8})\+(\S+)$/.exec(text) ?? [];
  const typedKey = decodeBase64(primitives, encoded ?? "");
  if (!name || typedKey?.length !== 33 || isWeak(typedKey.subarray(1))) return undefined;
  const id = keyId(primitives, name, typedKey);
  return toHex(id) === hex ? { name, id, type: typedKey[0] as number, publicKey: typedKey.subarray(1) } : undefined;
}

export const formatNote = (primitives: Primitives, text: string, key: Key, signature: Uint8Array): string =>
  `${text}\n— ${key.name} ${primitives.toBase64(concat(key.id, signature))}\n`;

export function parseNote(primitives: Primitives, note: string): Note | undefined {
  const split = note.lastIndexOf("\n\n");
  // biome-ignore lint/suspicious/noControlCharactersInRegex: a note holds no control character but the newline
  if (split < 0 || !note.endsWith("\n") || /[\x00-\x09\x0b-\x1f]/.test(note)) return undefined;
  const signatures: Note["signatures"] = [];
  for (const line of note.slice(split + 2, -1).split("\n")) {
    const [, name, encoded] = /^— ([^+\s]+) (\S+)$/.exec(line) ?? [];
    const blob = decodeBase64(primitives, encoded ?? "");
    if (!name || !blob || blob.length < 5 || signatures.length === MAX_SIGNATURES) return undefined;
    signatures.push({ name, id: blob.subarray(0, 4), signature: blob.subarray(4) });
  }
  return { text: note.slice(0, split + 1), signatures };
}

/** What the note has under this key's name and id. It may be false. */
export const signatureBy = (note: Note, key: Key): Uint8Array | undefined =>
  note.signatures.find(({ name, id }) => name === key.name && sameBytes(id, key.id))?.signature;

export async function isSignedBy(primitives: Primitives, note: Note, key: Key): Promise<boolean> {
  const signature = signatureBy(note, key);
  return key.type === ED25519 && !!signature && primitives.verify(key.publicKey, note.text, signature);
}

/** Those of the keys that are sound. */
export const parseKeys = (primitives: Primitives, texts: readonly string[] = []): Key[] =>
  texts.flatMap((text) => parseKey(primitives, text) ?? []);

export interface Checkpoint {
  origin: string;
  size: number;
  root: Uint8Array;
}

/** Reads a note's text as a C2SP checkpoint. Extension lines are allowed, and ignored. */
export function parseCheckpoint(primitives: Primitives, text: string): Checkpoint | undefined {
  const [, origin, size, encoded] = /^([^\n]+)\n(0|[1-9]\d{0,14})\n([^\n]+)\n/.exec(text) ?? [];
  const root = decodeBase64(primitives, encoded ?? "");
  return origin && root?.length === 32 && !text.includes("\n\n") ? { origin, size: Number(size), root } : undefined;
}
