// A fork names the checkpoint of its parent at which it was made. The parent's record travels as an attachment.
import { type Entry, isKind } from "../core/events.ts";
import { blobsIn } from "../proof/blobs.ts";
import { type CheckedRecord, checkRecord } from "../proof/record.ts";
import { type Audit, Refutation } from "./claim.ts";
import { linkedSession } from "./evidence.ts";

const GAP: string = "fork.gap";

export interface Ancestry {
  /** The nearest first. */
  parents: { session: string; record: CheckedRecord }[];
  /** The session at which the chain breaks off, because its record was not supplied. */
  lacking?: string;
}

export const parentOf = ({ events: [first] }: Pick<CheckedRecord, "events">) =>
  isKind(first, "session") ? first.body.parent : undefined;

/** A fork keeps its parent's numbers, with a filler in the place of each event that it leaves behind. */
export const copiedEvents = (fork: Pick<CheckedRecord, "events">): Entry[] =>
  fork.events.slice(1, (parentOf(fork)?.event ?? 0) + 1).filter(({ kind }) => kind !== GAP);

/** It cannot loop, since a parent's root is fixed before its child's first event is. */
export async function checkAncestry({ record, evidence, primitives }: Audit): Promise<Ancestry> {
  const parents: Ancestry["parents"] = [];
  for (let fork = record, link = parentOf(fork); link; link = parentOf(fork)) {
    const { session, size, root } = link;
    const bytes = evidence.attachments.get(linkedSession(session));
    if (!bytes) return { parents, lacking: session };
    // A fault after the named checkpoint is no matter: forking is how one goes on from a damaged session.
    const parent = await checkRecord(primitives, bytes);
    if (!parent.heads.some((head) => head.size === size && head.root === root)) {
      throw new Refutation(
        `The record of session ${session}, which it descends from, lacks the checkpoint that is named.`,
        0,
      );
    }
    const events = parent.events.slice(0, size);
    const changed = copiedEvents(fork).find((copy) => !isSame(copy, events[copy.seq]));
    if (changed)
      throw new Refutation(`It is not what session ${session}, which it was copied from, has there.`, changed.seq);
    fork = { ...parent, events };
    parents.push({ session, record: fork });
  }
  return { parents };
}

function isSame(copy: Entry, original: Entry | undefined): boolean {
  if (copy.kind !== original?.kind || copy.labels.join() !== original.labels.join()) return false;
  if (!copy.body || !original.body || copy.kind === "branch") return true;
  return essence(copy) === essence(original);
}

/** A copied blob gets a new name, and a preview has the path of its whole output in its text. */
function essence({ body }: Entry): string {
  const spilled = blobsIn(body).filter(({ blob }) => blob.startsWith("output/"));
  return JSON.stringify(spilled.length ? spilled : body, (key, value) => (key === "blob" ? undefined : value));
}
