import type { Command } from "commander";
import { takeStdio } from "../../rpc/stdio.ts";
import { type AgentFlags, agentFrom, withAgentFlags } from "../flags.ts";

export default function (command: Command): void {
  withAgentFlags(command)
    .description("work in an editor, by the Agent Client Protocol")
    .action(async (flags: AgentFlags) => {
      const { serveAcp } = await import("../../acp/server.ts");
      await serveAcp((cd = flags.cd) => agentFrom({ ...flags, cd }, { interactive: true }), takeStdio());
    });
}
