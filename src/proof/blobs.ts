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
