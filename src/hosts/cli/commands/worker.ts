import type { Command } from "commander";
import { type FleetFlags, withFleetFlags } from "../../worker/flags.ts";
import type { AgentFlags } from "../flags.ts";

export default function (command: Command): void {
  withFleetFlags(command)
    .description("do the tasks of `sworn batch --temporal` on this machine")
    .action(async (flags: AgentFlags & FleetFlags) => (await import("../../worker/main.ts")).runWorker(flags));
}
