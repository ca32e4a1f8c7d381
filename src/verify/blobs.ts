import { codeOf } from "../core/errors.ts";
import type { BlobRef } from "../core/events.ts";
import type { BlobReader } from "../core/seams.ts";
import { blobsIn } from "../proof/blobs.ts";
import type { Primitives } from "../proof/primitives.ts";

export const blobNames = (body: unknown): string[] => blobsIn(body).map(({ blob }) => blob);

/** Hashes as it streams, since spilled output can be very large. */
export async function checkBlob(
  primitives: Primitives,
  blobs: BlobReader,
  ref: BlobRef,
): Promise<"sound" | "altered" | "missing"> {
  const hasher = primitives.hasher();
  let size = 0;
  try {
    for await (const chunk of blobs.stream(ref.blob)) {
      hasher.update(chunk);
      size += chunk.length;
    }
  } catch (error) {
    if (codeOf(error) === "not_found") return "missing";
    throw error;
  }
  return size === ref.size && primitives.toBase64(hasher.digest()) === ref.sha256 ? "sound" : "altered";
}
