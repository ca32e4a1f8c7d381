// Subagents, as every screen names, messages and stops them.
import { MAIN } from "../../core/events.ts";
import type { State } from "../../core/state.ts";

/** Its task in a line. A lane that the `agent` tool did not start has none. */
export const taskOf = ({ byKind }: State, lane: string): string | undefined =>
  byKind["agents.start"]?.find((start) => start.lane === lane)?.body.title;

/** The lanes at work beside the conversation. */
export const workingLanes = ({ lanes }: State): string[] =>
  [...lanes.values()].flatMap(({ name, turn }) => (turn && name !== MAIN ? name : []));

/** A slash and a name. A path such as /etc/hosts is the start of a message. */
export const isCommand = (text: string): boolean => /^\s*\/[^\s/]*(?:\s|$)/.test(text);

export const isMessage = (text: string): boolean => !isCommand(text) && !/^\s*!/.test(text);

export const cancelLine = (lane: string): string => `/agents cancel ${lane}`;
