// Sessions as a store holds them.
import { codeOf, SwornError } from "../../core/errors.ts";
import type { Store, StoredSession } from "../../core/seams.ts";
import type { Paths } from "../../plugin/paths.ts";
import { primitives } from "../../plugin/primitives.ts";
import { linesOf } from "../../proof/lines.ts";
import { type CheckedRecord, checkRecord } from "../../proof/record.ts";
import { type Evidence, linkedSession } from "../../verify/evidence.ts";
import { asText, parseObject } from "../../wire/json.ts";
import { gatherAttachments } from "./attachments.ts";

export interface Machine {
  store: Store;
  paths: Paths;
}

export interface Sound extends StoredSession, Pick<CheckedRecord, "events" | "heads"> {
  id: string;
}

/** The part of a record that holds. `bytes` is all of it. */
export async function readChecked(store: Store, id: string): Promise<Sound & Pick<CheckedRecord, "fault">> {
  const stored = await store.read(id);
  const { events, heads, fault } = await checkRecord(primitives, stored.bytes);
  return { ...stored, id, events, heads, fault };
}

/** Refuses a record that was tampered with. Torn bytes at its end stay in `bytes`. */
export async function readSound(store: Store, id: string): Promise<Sound> {
  const { fault, ...sound } = await readChecked(store, id);
  if (!fault) return sound;
  throw new SwornError("tampered", `Session ${id} is not sound at event ${fault.event}: ${fault.cause}.`);
}

/** The session that a record says it was forked from. Only its first line is read, and nothing is checked. */
export function forkedFrom(bytes: Uint8Array): string | undefined {
  const [first] = linesOf(bytes);
  const { body } = (parseObject(first?.text ?? "") ?? {}) as { body?: { parent?: { session?: unknown } } };
  return asText(body?.parent?.session) || undefined;
}

/** The sessions that a record descends from and that are still stored, the nearest first. */
export async function ancestors(store: Store, bytes: Uint8Array): Promise<Map<string, StoredSession>> {
  const found = new Map<string, StoredSession>();
  for (let id = forkedFrom(bytes); id && !found.has(id); ) {
    try {
      const parent = await store.read(id);
      found.set(id, parent);
      id = forkedFrom(parent.bytes);
    } catch (error) {
      if (codeOf(error) === "not_found") break;
      throw error;
    }
  }
  return found;
}

export async function storedEvidence({ store, paths }: Machine, id: string): Promise<Evidence> {
  const attachments = gatherAttachments(paths, id);
  const { bytes, blobs } = await store.read(id);
  for (const [parent, stored] of await ancestors(store, bytes)) attachments.set(linkedSession(parent), stored.bytes);
  return { record: bytes, blobs, attachments, original: id };
}
