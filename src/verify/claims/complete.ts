// The last grant is closed, and its statement has the count of the receipts and the root of the record.
import { counted } from "../../core/text.ts";
import type { Claim } from "../claim.ts";
import { eventList } from "../words.ts";
import { receipts } from "./receipts.ts";

/** After the final root a session may be renamed, undone or erased. With one of these, it has gone on. */
const WORK = new Set(
  "message admit request reply failure call result subcall subresult question answer end".split(" "),
);

export const complete: Claim = (audit) => {
  const notary = audit.use(receipts);
  return {
    async conclude({ events }) {
      const short = await notary.shortfall();
      if (short?.status === "absent") {
        return { ...short, cause: "No notary closed this session, so events may have been cut from its end." };
      }
      const { statement, receipts: calls } = notary.found;
      if (short) return short;
      if (!statement) {
        return {
          status: "self-attested",
          cause: "The last grant is not closed, so events may have been cut from the end.",
        };
      }
      const after = events.slice(statement.size).filter(({ kind }) => kind !== "notary.statement");
      const time = new Date(statement.time).toISOString();
      const data = { time, calls, size: statement.size, root: statement.root };
      const more = after.find(({ kind }) => WORK.has(kind));
      if (more) {
        const cause = `The notary closed it at ${time}, and it went on without the notary.`;
        return { status: "self-attested", cause, event: more.seq, data };
      }
      const later = `Recorded after that, on the runtime's word alone: ${eventList(after.map(({ seq }) => seq))}.`;
      const cause = `As of ${time} it had these ${counted(statement.size, "event")} and ${counted(calls, "call")}, and no others.`;
      return { status: "verified", cause, notes: after.length ? [later] : [], data };
    },
  };
};
