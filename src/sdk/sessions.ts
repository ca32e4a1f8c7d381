import { type Entry, isKind, type SessionEntry } from "../plugin/index.ts";
import type { Agent } from "./agent.ts";
import { skimEvents } from "./skim.ts";

const SUMMARISED = /"kind":"(?:session|message|name|end)"/;

export interface SessionSummary extends SessionEntry {
  cwd?: string;
  /** Its name, or else the first line of its first message. */
  title: string;
  turns: number;
}

/** Newest first. Records are read but not checked. Pass the same `known` each time, and only changed ones are read. */
export function listSessions(
  agent: Agent,
  { all = false, limit = 20, known = new Map<string, SessionSummary>() } = {},
): Promise<SessionSummary[]> {
  return agent.withSeams(async (seams) => {
    const store = seams.use("store");
    const entries = (await store.list(all ? undefined : agent.cwd)).slice(0, limit);
    for (const entry of entries.filter(({ id, modified }) => known.get(id)?.modified !== modified)) {
      const { bytes } = await store.read(entry.id);
      try {
        known.set(entry.id, { ...entry, ...summarise(skimEvents(bytes, [SUMMARISED])) });
      } catch {
        known.set(entry.id, { ...entry, title: "(damaged: see sworn verify)", turns: 0 });
      }
    }
    return entries.flatMap(({ id }) => known.get(id) ?? []);
  });
}

function summarise(events: Entry[]): Omit<SessionSummary, keyof SessionEntry> {
  const name = events.findLast((entry) => isKind(entry, "name"))?.body.name;
  const opening = events
    .find((entry) => isKind(entry, "message"))
    ?.body.text.trim()
    .split("\n", 1)[0];
  return {
    cwd: events.find((entry) => isKind(entry, "session"))?.body.cwd,
    title: name ?? opening?.slice(0, 100) ?? "",
    turns: events.filter(({ kind, lane }) => kind === "end" && lane === "main").length,
  };
}
