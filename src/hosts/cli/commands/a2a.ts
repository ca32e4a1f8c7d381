import { type Command, InvalidArgumentError } from "commander";
import { type AgentFlags, agentFrom, port, withAgentFlags } from "../flags.ts";
import { print, warn } from "../output.ts";
import { onInterrupt } from "../signals.ts";

type Flags = AgentFlags & { port: number; host: string; url?: string; name: string; description: string };

function address(text: string): string {
  if (/^https?:\/\//.test(text) && URL.canParse(text)) return text;
  throw new InvalidArgumentError("Give an address such as https://agent.example.com/.");
}

export default function (command: Command): void {
  withAgentFlags(command)
    .description("serve an agent to other agents, by A2A; its token is SWORN_A2A_TOKEN")
    .option("--port <n>", "0 is any free one", port, 0)
    .option("--host <address>", "where to listen", "127.0.0.1")
    .option("--url <url>", "the address that clients use, behind a proxy", address)
    .option("--name <name>", "for the agent card", "Sworn")
    .option("--description <text>", "for the agent card", "A coding agent whose work can be checked")
    .action(run);
}

async function run(flags: Flags): Promise<void> {
  const { serveA2a, tokenFor } = await import("../../a2a/server.ts");
  const agent = await agentFrom(flags);
  const { token, file } = await tokenFor(agent);
  const server = await serveA2a(agent, { ...flags, token });
  const interrupted = new Promise<void>((resolve) => onInterrupt(resolve));
  print(server.url);
  warn(`The token is in ${file ?? "SWORN_A2A_TOKEN"}. Whoever has it can work in ${agent.cwd}. Press Ctrl+C to stop.`);
  if (!server.isLoopback) warn("It is served without encryption. Across a network, put a proxy with TLS in front.");
  await interrupted;
  await server.close();
}
