import type { Command } from "commander";
import type { Session } from "../../plugin/index.ts";
import type { Agent } from "../../sdk/agent.ts";

export interface SessionFlags {
  continue?: boolean;
  session?: string;
  fork?: boolean;
}

export const withSessionFlags = (command: Command): Command =>
  command
    .option("-c, --continue", "go on with this folder's latest session")
    .option("--session <id>", "go on with this session")
    .option("--fork", "go on in a copy, and leave the session as it is");

export const isResuming = (flags: SessionFlags): boolean => !!(flags.continue || flags.session || flags.fork);

export async function sessionFrom(agent: Agent, flags: SessionFlags): Promise<Session> {
  return isResuming(flags) ? agent.open(flags.session) : agent.start();
}
