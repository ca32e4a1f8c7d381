// How a plugin adds a kind of agent, such as one that runs elsewhere. The `agent` tool then starts, lists and cancels it.
import type { AsOf, Json } from "../core/index.ts";
import type { TurnResult } from "./session.ts";
import type { Access, ToolContext } from "./tool.ts";

/** `signal` is this child's own. No wall holds an outside agent, so none is started from a read-only lane. */
export interface AgentContext extends ToolContext {
  /** The child's name, which is the same for a later message to it. */
  child: string;
  /** The `memory` of its last answer, if it has given one. */
  memory?: Json;
}

export interface AgentAnswer extends TurnResult {
  labels?: string[];
  asOf?: AsOf[];
  /** Recorded, for the next message to this child: its session's id at the other party, say. */
  memory?: Json;
}

/** An agent that is not a lane. A task that a crash cut short is never sent to it again: its outcome is unknown. */
export interface OutsideAgent {
  name: string;
  /** One line, for the model to choose by. */
  description: string;
  /** What the gate judges before a task or message goes to it. The sink is `subagent` unless this names another. */
  access?: Access;
  run(task: string, context: AgentContext): Promise<AgentAnswer>;
}

declare module "./parts.ts" {
  interface Parts {
    agents?: OutsideAgent[];
  }
}
