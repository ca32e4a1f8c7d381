// Checks a file in the browser, and gives the page only the events that passed.

import { readBlob } from "../../proof/blobs.ts";
import { checkRecord } from "../../proof/record.ts";
import type { ReadBlob } from "../../rules/changes.ts";
import { blobsFrom } from "../../verify/bundle.ts";
import {
  type Primitives,
  portablePrimitives,
  type Report,
  readBundle,
  type Trust,
  verifyFile,
} from "../../verify/index.ts";
import { misshapen } from "../../verify/shapes.ts";
import { View } from "../view/index.ts";

const { toBase64 } = portablePrimitives;
const signatures = new Map<string, Promise<boolean>>();

/** Many times faster than the portable code, but browsers have had Ed25519 only since 2025. */
const verifyNatively: Primitives["verify"] = async (key, message, signature) => {
  const imported = await crypto.subtle.importKey("raw", key as BufferSource, "Ed25519", false, ["verify"]);
  const data = typeof message === "string" ? new TextEncoder().encode(message) : message;
  return crypto.subtle.verify("Ed25519", imported, signature as BufferSource, data as BufferSource);
};

/** Signatures are most of the work, and are the same under any trust file, so each is checked once. */
export const primitives: Primitives = {
  ...portablePrimitives,
  verify(key, message, signature) {
    const id = JSON.stringify([toBase64(key), toBase64(signature), message]);
    const checked =
      signatures.get(id) ??
      verifyNatively(key, message, signature).catch(() => portablePrimitives.verify(key, message, signature));
    signatures.set(id, checked);
    return checked;
  },
};

export interface Examined {
  report: Report;
  view: View;
  /** The keys that the record names. They prove nothing until the reader's trust file names them too. */
  keys: string[];
  readBlob: ReadBlob;
}

function evidenceIn(bytes: Uint8Array) {
  try {
    return readBundle(primitives, bytes);
  } catch {
    return { record: bytes, blobs: blobsFrom() }; // a bare record, or a fault that the report names
  }
}

/** With no trust file the record's own keys stand in, which can show that it is damaged and nothing more. */
export async function examine(bytes: Uint8Array, trust: Trust | undefined): Promise<Examined> {
  const { record, blobs } = evidenceIn(bytes);
  const { events, heads } = await checkRecord(primitives, record);
  const keys = [...new Set(heads.map(({ key }) => key))];
  const report = await verifyFile(bytes, trust ?? { keys }, primitives);
  const unreadable = events.findIndex(misshapen);
  const view = new View(events.slice(0, unreadable < 0 ? report.size : Math.min(unreadable, report.size)));
  return { report, view, keys, readBlob: (ref) => readBlob(primitives, blobs, ref) };
}
