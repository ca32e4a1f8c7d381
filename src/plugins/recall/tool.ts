import * as z from "zod/mini";
import { type Entry, isKind, type Lane, lineage, SwornError, tool } from "../../plugin/index.ts";
import { finder, typeOf, wordsOf } from "../../plugin/tree.ts";

const MATCHES = 15;
const PAGE_CHARACTERS = 10_000;
/** Marks this tool's own results, which would only repeat what they found. */
const OWN = "recall";

/** Only what this lane was once shown: other branches, and messages that were withdrawn, may hold what it must not see. */
function onceShown({ session, state }: Lane): Entry[] {
  const entries = lineage(session.state, state.leaf);
  const admitted = new Set(entries.flatMap((entry) => (isKind(entry, "admit") ? entry.body.messages : [])));
  return entries.filter((entry) => (entry.kind === "message" ? admitted.has(entry.seq) : wordsOf(entry) !== undefined));
}

export const recallTool = tool({
  name: "recall",
  description: [
    "Search or reread this conversation, including what was pruned or summarised.",
    "`query` lists the events that hold all its words, newest first. `event` reads one as it was then.",
    "`offset` goes on from an earlier answer.",
  ].join(" "),
  input: z.object({
    query: z.optional(z.string().check(z.maxLength(500))),
    event: z.optional(z.int()),
    offset: z.optional(z.int().check(z.gte(0))),
  }),
  readOnly: true,
  run({ query, event, offset = 0 }, { lane }) {
    const entries = onceShown(lane);
    if (event !== undefined) return { ...read(entries, event, offset, lane), details: OWN };
    if (!query?.trim()) throw new SwornError("invalid", "Give a query to search for, or an event to read.");
    const find = finder(query);
    const matches = entries.reverse().flatMap((entry) => {
      const own = isKind(entry, "result")
        ? entry.body.details === OWN
        : entry.seq === Number.parseInt(lane.state.calls[0]?.id ?? "", 10);
      const line = own ? undefined : find(wordsOf(entry) ?? "");
      return line === undefined ? [] : `event ${entry.seq} (${typeOf(entry)}): ${line}`;
    });
    const more =
      matches.length > offset + MATCHES ? `\n[${matches.length} match. More: offset ${offset + MATCHES}]` : "";
    return { text: matches.slice(offset, offset + MATCHES).join("\n") + more || "Nothing matches.", details: OWN };
  },
});

function read(entries: Entry[], seq: number, offset: number, { state }: Lane) {
  const entry = entries.find((candidate) => candidate.seq === seq);
  const words = entry && wordsOf(entry);
  if (!entry || words === undefined) {
    throw new SwornError("not_found", `Event ${seq} is not part of this conversation. Search with query.`);
  }
  // About an eighth of the window at most, so that a page is never itself cut to fit.
  const end = offset + Math.min(PAGE_CHARACTERS, Math.floor((state.route?.contextWindow ?? Infinity) * 0.4));
  const more = end < words.length ? `\n[${words.length - end} more characters: offset ${end}]` : "";
  const images = !offset && (isKind(entry, "result") || isKind(entry, "message")) ? entry.body.images : undefined;
  return { text: `event ${seq} (${typeOf(entry)}):\n${words.slice(offset, end).toWellFormed()}${more}`, images };
}
