// Subagents, as every screen names, messages and stops them.
import { MAIN } from "../../core/events.ts";
import { laneOf, type State } from "../../core/state.ts";

/** Its task in a line. A lane that the `agent` tool did not start has none. */
export const taskOf = ({ byKind }: State, lane: string): string | undefined =>
  byKind["agents.start"]?.find((start) => start.lane === lane)?.body.title;

/** The lanes at work beside the conversation. */
export const workingLanes = ({ lanes }: State): string[] =>
  [...lanes.values()].flatMap(({ name, turn }) => (turn && name !== MAIN ? name : []));

/** The user's messages that wait for the lane's next step or turn. */
export const waitingIn = (state: State, lane: string) => laneOf(state, lane).inbox.filter(({ from }) => !from);

export const cancelLine = (lane: string): string => `/agents cancel ${lane}`;
