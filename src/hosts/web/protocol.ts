// What the server and the browser say to each other, beside the methods of `Live`.
import type { Update } from "../../plugin/session.ts";
import type { SessionSummary } from "../../sdk/sessions.ts";

/** Who runs a session: this server, another process such as a terminal, or nobody that can be reached. */
export type Source = "here" | "terminal" | "stored";

/** One line of a session's stream. After a `source`, the text in flight is sent again. An empty one is a heartbeat. */
export interface Frame {
  source?: Source;
  updates?: Update[];
}

export const HEARTBEAT_MS = 15_000;

export interface Listing {
  /** The folder that the server was started in. */
  cwd: string;
  sessions: (SessionSummary & { source: Source; match?: string })[];
}
