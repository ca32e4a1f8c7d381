import { createHash, createPublicKey, hash, verify } from "node:crypto";
import { oncePer } from "../core/once.ts";
import type { Primitives } from "../proof/index.ts";

const view = (bytes: Uint8Array) => Buffer.from(bytes.buffer, bytes.byteOffset, bytes.length);
const importKey = oncePer((publicKey: Uint8Array) =>
  createPublicKey({ format: "jwk", key: { kty: "OKP", crv: "Ed25519", x: view(publicKey).toString("base64url") } }),
);

/** Hashing and signature checks by Node. */
export const primitives: Primitives = {
  // Through text, the digest lands in Node's pool, which is cheaper than a buffer of its own.
  sha256: (data) => Buffer.from(hash("sha256", data, "binary"), "latin1"),
  hasher: () => createHash("sha256"),
  verify: (publicKey, message, signature) =>
    new Promise((resolve) => {
      verify(null, Buffer.from(message), importKey(publicKey), signature, (error, ok) => resolve(!error && ok));
    }),
  toBase64: (bytes) => view(bytes).toString("base64"),
  fromBase64: (text) => Buffer.from(text, "base64"),
};
