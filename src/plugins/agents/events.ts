// A child's events are on its own lane, so a fork, which copies only the user's, never runs one again.
import type { AsOf, End, Json, LaneOptions } from "../../plugin/index.ts";

export interface Worktree {
  /** The top folder of the work tree that it was made from. */
  origin: string;
  path: string;
  branch: string;
  base: string;
}

/** All that is needed to take the child up again, whatever has become of the file that defined it. */
export interface Start {
  options: LaneOptions;
  title: string;
  type?: string;
  outside?: true;
  maxSteps?: number;
  worktree?: Worktree;
}

export interface Report extends Pick<End, "reason"> {
  /** What its parent is told. */
  text: string;
  asOf?: AsOf[];
  memory?: Json;
}

declare module "../../core/events.ts" {
  interface Bodies {
    "agents.start": Start;
    /** The child owes a report from here to the next `agents.done`. `key` names the call that asked. */
    "agents.task": { key: string; background: boolean };
    "agents.done": Report;
  }
}
