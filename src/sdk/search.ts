// Questions over many sessions. Records are read but not checked.
import { type Charge, chargesIn } from "../plugin/costs.ts";
import { type Entry, isKind, readEvents, type SessionEntry } from "../plugin/index.ts";
import { finder, wordsOf } from "../plugin/tree.ts";
import type { Agent } from "./agent.ts";
import { skimEvents } from "./skim.ts";

export interface SessionMatch extends SessionEntry {
  /** The first event that holds every word, and a line of it. */
  event: number;
  line: string;
  matches: number;
}

/** Visits sessions newest first, until `visit` returns true. Gives the ids of those that could not be read. */
function eachSession(
  agent: Agent,
  all: boolean,
  since: number,
  visit: (entry: SessionEntry, bytes: Uint8Array) => unknown,
) {
  return agent.withSeams(async (seams) => {
    const store = seams.use("store");
    const damaged: string[] = [];
    for (const entry of await store.list(all ? undefined : agent.cwd)) {
      if (entry.modified < since) break;
      const { bytes } = await store.read(entry.id);
      try {
        if (visit(entry, bytes) === true) break;
      } catch {
        damaged.push(entry.id);
      }
    }
    return damaged;
  });
}

const searchable = (entry: Entry) => (isKind(entry, "name") ? entry.body.name : wordsOf(entry));

/** Sessions with a name, message, reply or result that holds every word of the query. */
export async function searchSessions(agent: Agent, query: string, { all = false, limit = 20 } = {}) {
  const find = finder(query);
  // Letters and digits are stored as they are, so most events are ruled out without being parsed.
  const plain = (query.match(/[a-z\d]+/gi) ?? []).map((word) => new RegExp(word, "i"));
  const found: SessionMatch[] = [];
  const damaged = await eachSession(agent, all, 0, (session, bytes) => {
    const hits = skimEvents(bytes, plain).flatMap((entry) => {
      const line = find(searchable(entry) ?? "");
      return line ? { event: entry.seq, line } : [];
    });
    return hits[0] && found.push({ ...session, ...hits[0], matches: hits.length }) >= limit;
  });
  return { found, damaged };
}

/** Every model call from the time `since` on. */
export async function listCharges(agent: Agent, { all = false, since = 0 } = {}) {
  const charges: (Charge & { session: string })[] = [];
  const damaged = await eachSession(agent, all, since, ({ id }, bytes) => {
    for (const charge of chargesIn(readEvents(bytes)))
      if (charge.time >= since) charges.push({ ...charge, session: id });
  });
  return { charges, damaged };
}
