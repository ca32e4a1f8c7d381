// A release is a signed note whose text is two lines: `sworn/release/v1`, and its fields as JSON.
import { type Entry, isKind } from "../core/events.ts";
import { isSignedBy, parseKeys, parseNote, signatureBy } from "../proof/note.ts";
import type { Primitives } from "../proof/primitives.ts";
import type { Release } from "./flows.ts";

declare module "../core/events.ts" {
  interface Bodies {
    "labels.release": { note: string };
  }
}

const DOMAIN = "sworn/release/v1\n";

export const releaseText = (release: Release): string => `${DOMAIN}${JSON.stringify(release)}\n`;

type Opened =
  | { ok: true; release: Release; approver: string }
  /** Unless it is `forged`, it may be sound under another list of approvers or in another session. */
  | { ok: false; cause: string; forged: boolean };

export async function openRelease(
  primitives: Primitives,
  text: unknown,
  session: string | undefined,
  approvers?: readonly string[],
): Promise<Opened> {
  const note = typeof text === "string" ? parseNote(primitives, text) : undefined;
  const release = note?.text.startsWith(DOMAIN) ? fieldsOf(note.text.slice(DOMAIN.length)) : undefined;
  if (!note || !release) return { ok: false, forged: true, cause: "it is not a well-formed release" };
  const key = parseKeys(primitives, approvers).find((approver) => signatureBy(note, approver));
  if (!key) return { ok: false, forged: false, cause: "its signer is not one of the approvers" };
  if (!(await isSignedBy(primitives, note, key)))
    return { ok: false, forged: true, cause: `${key.name} did not sign it` };
  if (release.session !== session) return { ok: false, forged: false, cause: `it is for session ${release.session}` };
  return { ok: true, release, approver: key.name };
}

/** The releases among a session's events that count. */
export async function releasesIn(
  primitives: Primitives,
  { id, events }: { id: string; events: readonly Entry[] },
  approvers?: readonly string[],
): Promise<Release[]> {
  const notes = events.flatMap((entry) => (isKind(entry, "labels.release") ? entry.body.note : []));
  const opened = await Promise.all(notes.map((note) => openRelease(primitives, note, id, approvers)));
  return opened.flatMap((found) => (found.ok ? found.release : []));
}

function fieldsOf(json: string): Release | undefined {
  try {
    const release: Release = JSON.parse(json);
    const { session, reason, labels, sink = "", files = [], time } = release;
    const lists = [labels, files].every(Array.isArray);
    const texts = [session, reason, sink, ...labels, ...files].every((text) => typeof text === "string");
    return lists && texts && Number.isSafeInteger(time) ? release : undefined;
  } catch {
    return undefined;
  }
}
