// A fork names the checkpoint of its parent at which it was made. The parent's record travels as an attachment.
import { isKind } from "../core/events.ts";
import { type CheckedRecord, checkRecord } from "../proof/record.ts";
import { type Audit, Refutation } from "./claim.ts";
import { linkedSession } from "./evidence.ts";

export interface Ancestry {
  /** The nearest first. */
  parents: { session: string; record: CheckedRecord }[];
  /** The session at which the chain breaks off, because its record was not supplied. */
  lacking?: string;
}

export const parentOf = ({ events: [first] }: Pick<CheckedRecord, "events">) =>
  isKind(first, "session") ? first.body.parent : undefined;

/** It cannot loop, since a parent's root is fixed before its child's first event is. */
export async function checkAncestry({ record, evidence, primitives }: Audit): Promise<Ancestry> {
  const parents: Ancestry["parents"] = [];
  let link = parentOf(record);
  while (link) {
    const { session, size, root } = link;
    const bytes = evidence.attachments.get(linkedSession(session));
    if (!bytes) return { parents, lacking: session };
    const parent = await checkRecord(primitives, bytes);
    const refuted = (cause: string) => new Refutation(`It was forked from session ${session}, ${cause}.`, 0);
    if (parent.fault) throw refuted(`whose event ${parent.fault.event} is at fault: ${parent.fault.cause}`);
    if (!parent.heads.some((head) => head.size === size && head.root === root)) {
      throw refuted("and the record supplied for that does not have the checkpoint that it names");
    }
    parents.push({ session, record: parent });
    link = parentOf(parent);
  }
  return { parents };
}
