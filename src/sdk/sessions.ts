import { type Entry, isKind, readEvents, type SessionEntry } from "../plugin/index.ts";
import type { Agent } from "./agent.ts";

export interface SessionSummary extends SessionEntry {
  cwd?: string;
  /** Its name, or else the first line of its first message. */
  title: string;
  turns: number;
}

/** Newest first. Records are read but not checked. */
export function listSessions(agent: Agent, { all = false, limit = 20 } = {}): Promise<SessionSummary[]> {
  return agent.withSeams(async (seams) => {
    const store = seams.use("store");
    const summaries: SessionSummary[] = [];
    for (const entry of (await store.list(all ? undefined : agent.cwd)).slice(0, limit)) {
      const { bytes } = await store.read(entry.id);
      try {
        summaries.push({ ...entry, ...summarise(readEvents(bytes)) });
      } catch {
        summaries.push({ ...entry, title: "(damaged: see sworn verify)", turns: 0 });
      }
    }
    return summaries;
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
