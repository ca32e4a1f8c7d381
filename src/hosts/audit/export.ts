import { resolve } from "node:path";
import { SwornError } from "../../core/errors.ts";
import type { BlobRef } from "../../core/events.ts";
import { counted } from "../../core/text.ts";
import type { Flows } from "../../plugin/flows.ts";
import { primitives } from "../../plugin/primitives.ts";
import { holdsSecret } from "../../plugin/secrets.ts";
import { blobsIn, prunedIn, readBlob } from "../../proof/blobs.ts";
import { writeBundle } from "../../verify/bundle.ts";
import { linkedSession } from "../../verify/evidence.ts";
import { hollowOut, planRemoval, whatStays } from "../../verify/hollow.ts";
import { parentOf } from "../../verify/links.ts";
import { eventList } from "../../verify/words.ts";
import { gatherAttachments } from "./attachments.ts";
import { choose, labelled, withCopies } from "./choose.ts";
import { unexportable } from "./labels.ts";
import { saveBundle } from "./save.ts";
import { ancestors, type Machine, readChecked, readSound, type Sound } from "./stored.ts";

/** A blob is scanned in windows, which overlap by more than the longest secret. */
const WINDOW = 8 * 2 ** 20;
const OVERLAP = 32 * 2 ** 10;

export interface ExportOptions {
  /** Events' numbers, ranges and labels. */
  withhold: string[];
  /** The secret values that this machine knows. Undefined keeps secrets in the bundle. */
  secrets: readonly string[] | undefined;
  /** The label policy in force. Without it, the one that each session recorded decides what may be exported. */
  flows?: Flows;
}

/** Writes the bundle or page, to `ID.sworn` by default, and returns what to tell the user. */
export async function exportTo(machine: Machine, id: string, options: ExportOptions & { cwd: string; out?: string }) {
  const path = resolve(options.cwd, options.out ?? `${id}.sworn`);
  const { bundle, events, notes } = await exportSession(machine, id, options);
  await saveBundle(path, bundle);
  return [`Wrote ${counted(events, "event")} of session ${id} to ${path}`, ...notes].join("\n");
}

/** The bundle in pieces, and sentences for the user on what was left out. */
export async function exportSession(machine: Machine, id: string, { withhold, secrets, flows }: ExportOptions) {
  const attachments = gatherAttachments(machine.paths, id);
  const session = await readSound(machine.store, id);
  const own = choose(session.events, withhold);
  const family = await withAncestors(machine, session);
  const notes: string[] = [];
  const chosen = await withCopies(family, async (member) => {
    const secret = secrets ? await withSecrets(member, secrets) : [];
    if (secret.length)
      notes.push(`${place(member)}A secret is in ${eventList(secret)}. --keep-secrets would export it.`);
    // A fork's copies and its parent's originals go together, so a release in the fork covers both.
    const barred = await unexportable(member, flows, session);
    if (barred.length) notes.push(`${place(member)}The label policy keeps ${barred.join(", ")} from export.`);
    return [
      ...secret,
      ...labelled(member.events, barred),
      ...(member === session ? own : labelled(member.events, withhold)),
    ];
  });

  function place(member: Sound): string {
    return member === session ? "" : `In session ${member.id}, which it descends from: `;
  }

  const blobs = new Map<string, Uint8Array>();
  let record = session.bytes;
  for (const [member, picked] of chosen) {
    const removal = await planRemoval(member.events, picked, { primitives, evidence: member });
    const gone = new Set(removal.events);
    const bytes = hollowOut(member.bytes.subarray(0, member.heads.at(-1)?.end ?? 0), gone);
    if (member === session) record = bytes;
    else attachments.set(linkedSession(member.id), bytes);
    const pruned = prunedIn(member.events);
    for (const ref of member.events.flatMap(({ seq, body }) => (gone.has(seq) ? [] : blobsIn(body)))) {
      if (!blobs.has(ref.blob) && !pruned.has(ref.blob))
        blobs.set(ref.blob, await readBlob(primitives, member.blobs, ref));
    }
    if (gone.size) notes.push(`${place(member)}Withheld, with copies and request salts: ${eventList([...gone])}.`);
    notes.push(...whatStays(removal).map((sentence) => place(member) + sentence));
  }
  const torn = session.bytes.length - (session.heads.at(-1)?.end ?? 0);
  if (torn)
    notes.push(`Left out: ${counted(torn, "byte")} after the last checkpoint, from a crash or a write in progress.`);
  return { bundle: writeBundle(primitives, { record, blobs, attachments }), events: session.events.length, notes };
}

/** Each parent is cut at the checkpoint that its fork names, so its later work stays private. */
async function withAncestors({ store }: Machine, session: Sound): Promise<Sound[]> {
  const family = [session];
  let link = parentOf(session);
  for (const id of (await ancestors(store, session.bytes)).keys()) {
    const parent = await readChecked(store, id);
    const size = link?.size ?? 0;
    family.push({
      ...parent,
      events: parent.events.slice(0, size),
      heads: parent.heads.filter((head) => head.size <= size),
    });
    link = parentOf(parent);
  }
  return family;
}

/** An event goes with its blob, since its body has the blob's unsalted digest. */
async function withSecrets({ id, events, blobs }: Sound, known: readonly string[]): Promise<number[]> {
  const scanned = new Map([...prunedIn(events)].map((name): [string, boolean] => [name, false]));
  async function scan(ref: BlobRef): Promise<boolean> {
    const bytes = await readBlob(primitives, blobs, ref);
    for (let at = 0; at < bytes.length; at += WINDOW) {
      if (await holdsSecret(new TextDecoder().decode(bytes.subarray(at, at + WINDOW + OVERLAP)), known)) return true;
    }
    return false;
  }
  const found: number[] = [];
  for (const { seq, kind, body } of events) {
    let secret = await holdsSecret(body, known);
    for (const ref of blobsIn(body)) {
      if (!scanned.has(ref.blob)) scanned.set(ref.blob, await scan(ref));
      secret ||= scanned.get(ref.blob) === true;
    }
    if (secret && (kind === "session" || kind === "erase")) {
      const message = `Event ${seq} (${kind}) of session ${id} holds a secret, and cannot be withheld.`;
      throw new SwornError("denied", `${message} To export it all the same, pass --keep-secrets.`);
    }
    if (secret) found.push(seq);
  }
  return found;
}
