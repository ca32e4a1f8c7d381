import { type Command, InvalidArgumentError } from "commander";
import type { Session } from "../../plugin/index.ts";
import type { Agent } from "../../sdk/agent.ts";

export interface SessionFlags {
  continue?: boolean;
  session?: string;
  fork?: boolean;
  from?: number;
  name?: string;
}

function eventNumber(text: string): number {
  if (/^\d{1,15}$/.test(text)) return Number(text);
  throw new InvalidArgumentError("Give an event's number, as sworn show --tree lists them.");
}

export const withSessionFlags = (command: Command): Command =>
  command
    .option("-c, --continue", "go on with this folder's latest session")
    .option("--session <id>", "go on with this session")
    .option("--fork", "go on in a copy, and leave the session as it is")
    .option("--from <event>", "go on from this event, on a new branch", eventNumber)
    .option("--name <name>", "name the session");

export const isResuming = (flags: SessionFlags): boolean =>
  !!(flags.continue || flags.session || flags.fork) || flags.from !== undefined;

export async function sessionFrom(agent: Agent, flags: SessionFlags): Promise<Session> {
  const session = flags.fork
    ? await (await import("../../sdk/fork.ts")).forkSession(agent, flags.session, flags.from)
    : await (isResuming(flags) ? agent.open(flags.session) : agent.start());
  try {
    if (!flags.fork && flags.from !== undefined) await session.main.branch(flags.from);
    if (flags.name?.trim()) await session.command(`/name ${flags.name}`);
    return session;
  } catch (error) {
    await session.close();
    throw error;
  }
}
