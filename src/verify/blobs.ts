import { codeOf } from "../core/errors.ts";
import type { BlobRef } from "../core/events.ts";
import type { BlobReader } from "../core/seams.ts";
import type { Primitives } from "../proof/primitives.ts";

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
