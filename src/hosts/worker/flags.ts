import type { Command } from "commander";
import { count, withAgentFlags } from "../cli/flags.ts";

export const CONCURRENCY = 8;

export interface FleetFlags {
  concurrency?: number;
  temporal?: string;
  namespace?: string;
  queue?: string;
  postgres?: string;
}

/** The flags that `sworn batch` and `sworn worker` share. */
export const withFleetFlags = (command: Command): Command =>
  withAgentFlags(command)
    .option("--concurrency <n>", `how many tasks run at once in this process; ${CONCURRENCY} by default`, count)
    .option("--temporal <host:port>", "the Temporal server; its key, if it needs one, is TEMPORAL_API_KEY")
    .option("--namespace <name>", "Temporal's namespace; default by default")
    .option("--queue <name>", "Temporal's task queue; sworn by default")
    .option("--postgres <url>", "the database for sessions, in place of the setting postgres");
