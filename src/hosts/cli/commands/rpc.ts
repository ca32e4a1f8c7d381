import type { Command } from "commander";
import { takeStdio } from "../../rpc/stdio.ts";
import { type AgentFlags, agentFrom, withAgentFlags } from "../flags.ts";

export default function (command: Command): void {
  withAgentFlags(command)
    .description("serve sessions to a program, as JSON-RPC on stdin and stdout")
    .action(async (flags: AgentFlags) => {
      const { serveRpc } = await import("../../rpc/server.ts");
      await serveRpc(await agentFrom(flags), takeStdio());
    });
}
