import { verifyAsync } from "@noble/ed25519";
import { sha256 } from "@noble/hashes/sha2.js";
import type { Data, Hasher, Primitives } from "../proof/primitives.ts";

const encoder = new TextEncoder();
const toBytes = (data: Data) => (typeof data === "string" ? encoder.encode(data) : data);

const wrap = (hash: ReturnType<typeof sha256.create>): Hasher => ({
  update: (data) => hash.update(toBytes(data)),
  copy: () => wrap(hash.clone()),
  digest: () => hash.digest(),
});

/** Primitives that run anywhere, a browser included. In Node, those of `sworn-harness/plugin` are far faster. */
export const portablePrimitives: Primitives = {
  sha256: (data) => sha256(toBytes(data)),
  hasher: () => wrap(sha256.create()),
  // RFC 8032's rules, which are the stricter. A signature of the wrong length throws.
  verify: (publicKey, message, signature) =>
    verifyAsync(signature, toBytes(message), publicKey, { zip215: false }).catch(() => false),
  toBase64: (bytes) => btoa(Array.from(bytes, (byte) => String.fromCharCode(byte)).join("")),
  fromBase64: (text) => Uint8Array.from(atob(text), (char) => char.charCodeAt(0)),
};
