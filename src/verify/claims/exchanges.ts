import type { State } from "../../core/state.ts";
import { counted } from "../../core/text.ts";
import type { Claim, Verdict } from "../claim.ts";
import { requests } from "../requests.ts";
import { eventList } from "../words.ts";
import { receipts } from "./receipts.ts";

export const exchanges: Claim = (audit) => {
  const found = audit.use(requests);
  const notary = audit.use(receipts);
  return {
    async conclude(state) {
      const verdict = await notary.lift("exchanges", byTheRecord(found, state));
      const outside = state.events.flatMap(({ kind, seq }) => ((kind as string) === "outside.task" ? seq : []));
      if (!outside.length) return verdict;
      const note = `Tasks went to outside agents, whose work and cost are unproven: ${eventList(outside)}.`;
      return { ...verdict, notes: [...(verdict.notes ?? []), note] };
    },
  };
};

function byTheRecord({ rebuilt, withheld, foreign }: ReturnType<typeof requests>, { events }: State): Verdict {
  const total = rebuilt.size + withheld.size + foreign.size;
  if (!total) return { status: "absent", cause: "No request was sent to a model." };
  const data = { requests: total, rebuilt: rebuilt.size };
  const matched = `${rebuilt.size} of ${counted(total, "request")} rebuilt from the record, byte for byte.`;
  const notes = foreign.size
    ? [`Made by a plugin's own codec or a later Sworn, and not rebuilt: ${eventList([...foreign])}.`]
    : [];
  const [request] = withheld;
  const event = request ?? events.find(({ kind, body }) => kind === "reply" && !body)?.seq;
  if (event === undefined)
    return { status: "self-attested", cause: `${matched} No notary vouches for them.`, notes, data };
  const why = request === undefined ? "A reply was left out." : "The rest depend on what was left out.";
  return { status: "withheld", cause: `${matched} ${why}`, event, notes, data };
}
