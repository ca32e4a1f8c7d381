import { SwornError } from "../core/errors.ts";
import type { BlobRef, Entry } from "../core/events.ts";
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

export const blobNames = (body: unknown): string[] => blobsIn(body).map(({ blob }) => blob);

declare module "../core/events.ts" {
  interface Bodies {
    /** The user deleted these files of long output. Their digests and previews stay. */
    "shell.pruned": { blobs: string[] };
  }
}

export const isOutput = (name: unknown): name is string => typeof name === "string" && name.startsWith("output/");

/** The blobs that may be missing. No request and no claim rests on long output, and nothing else can be pruned. */
export const prunedIn = (events: readonly Entry[]): Set<string> =>
  new Set(events.flatMap(({ kind, body }) => (kind === "shell.pruned" ? [body?.blobs].flat().filter(isOutput) : [])));
