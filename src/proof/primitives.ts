/** Strings are hashed as UTF-8. */
export type Data = Uint8Array | string;

export interface Hasher {
  update(data: Data): unknown;
  /** A second hasher at the same point, so that a common prefix is hashed once. */
  copy(): Hasher;
  digest(): Uint8Array;
}

/** What the platform provides. It is passed in so that the same checks run in Node and in a browser. */
export interface Primitives {
  sha256(data: Data): Uint8Array;
  hasher(): Hasher;
  /** Ed25519. */
  verify(publicKey: Uint8Array, message: Data, signature: Uint8Array): Promise<boolean>;
  toBase64(bytes: Uint8Array): string;
  /** May be lenient: use `decodeBase64`. */
  fromBase64(text: string): Uint8Array;
}

/** Decoders skip junk and ignore spare bits, so only text that encodes back to itself is accepted. */
export function decodeBase64(primitives: Primitives, text: string): Uint8Array | undefined {
  if (text.length % 4 !== 0 || !/^[A-Za-z0-9+/]*={0,2}$/.test(text)) return undefined;
  const bytes = primitives.fromBase64(text);
  return primitives.toBase64(bytes) === text ? bytes : undefined;
}

export function concat(...parts: readonly Uint8Array[]): Uint8Array {
  const joined = new Uint8Array(parts.reduce((length, part) => length + part.length, 0));
  let at = 0;
  for (const part of parts) {
    joined.set(part, at);
    at += part.length;
  }
  return joined;
}

/** A loop, since `every` is far slower on a large file. */
export function sameBytes(a: Uint8Array, b: Uint8Array): boolean {
  if (a.length !== b.length) return false;
  for (let at = 0; at < a.length; at++) if (a[at] !== b[at]) return false;
  return true;
}

export const toHex = (bytes: Uint8Array): string =>
  Array.from(bytes, (byte) => byte.toString(16).padStart(2, "0")).join("");
