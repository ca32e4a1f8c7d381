import { SwornError } from "../core/errors.ts";
import type { BlobRef } from "../core/events.ts";
import type { BlobReader } from "../core/seams.ts";
import { concat, type Primitives } from "./primitives.ts";

/** A blob's bytes, once they are seen to be the ones that the record names. */
export async function readBlob(primitives: Primitives, blobs: BlobReader, ref: BlobRef): Promise<Uint8Array> {
  const chunks: Uint8Array[] = [];
  for await (const chunk of blobs.stream(ref.blob)) chunks.push(chunk);
  const bytes = concat(...chunks);
  if (primitives.toBase64(primitives.sha256(bytes)) === ref.sha256) return bytes;
  throw new SwornError("tampered", `The stored file ${ref.blob} was altered: it does not match the record.`);
}

const isRef = (value: Partial<Record<keyof BlobRef, unknown>>): value is BlobRef =>
  typeof value.blob === "string" && typeof value.size === "number" && typeof value.sha256 === "string";

/** Fields whose JSON a model or a server wrote. What looks like a reference there is only data. */
const FOREIGN = new Set(["args", "opaque", "parameters", "outputSchema"]);

/** The blobs that a body names, at any depth, so that a plugin's blobs are checked, exported and erased too. */
export function blobsIn(body: unknown): BlobRef[] {
  const refs: BlobRef[] = [];
  const values = [body];
  for (const value of values) {
    if (typeof value !== "object" || value === null) continue;
    if (isRef(value)) refs.push(value);
    for (const [key, inner] of Object.entries(value)) {
      if (typeof inner === "object" && !FOREIGN.has(key)) values.push(inner);
    }
  }
  return refs;
}
