import { type Command, Option } from "commander";
import { NO_SERVERS } from "../../../plugins/mcp/index.ts";
import type { Server } from "../../../plugins/mcp/server.ts";
import { type AgentFlags, agentFrom, withFolderFlag } from "../flags.ts";
import { print, warn } from "../output.ts";

const servers = () => import("../../../plugins/mcp/commands.ts");
const files = () => import("../mcp-files.ts");
const more = (value: string, values: string[] = []) => [...values, value];

async function list(name: string | undefined, flags: AgentFlags): Promise<void> {
  const agent = await agentFrom(flags);
  const { notices } = await (await import("../../../profiles/resolve.ts")).resolveLayers(agent, {});
  for (const notice of notices) warn(notice);
  const { describeServers } = await servers();
  const reports = await agent.withSeams((seams) => describeServers(seams.find("mcp"), name, true));
  print(reports.map(({ text }) => text).join("\n") || NO_SERVERS);
  if (reports.some(({ ok }) => !ok)) process.exitCode = 1;
}

async function withServer(name: string, flags: AgentFlags, job: (server: Server) => Promise<string>): Promise<void> {
  const { serverNamed } = await servers();
  print(await (await agentFrom(flags)).withSeams(async (seams) => job(await serverNamed(seams.find("mcp"), name))));
}

export default function (command: Command): void {
  command.description("add, list or remove MCP servers, or sign in to one");
  const sub = (usage: string, description: string) => withFolderFlag(command.command(usage)).description(description);
  const inFile = (usage: string, description: string) =>
    sub(usage, description).option("--project", "in the project's .mcp.json, instead of your own mcp.json");

  sub("list [name]", "connect to each server and show its tools").action(list);
  inFile("add <name> <command-or-url> [args...]", "add a server; put -- before a command that has flags")
    .option("-e, --env <NAME=VALUE>", "a variable for the command", more)
    .option("-H, --header <Name: value>", "a header for the URL", more)
    .addOption(new Option("-t, --transport <type>", "for a URL").choices(["stdio", "http", "sse"]))
    .action(async (name, target, args, flags) => print((await files()).addServer(name, target, args, flags)));
  inFile("remove <name>", "remove a server").action(async (name, flags) =>
    print((await files()).removeServer(name, flags)),
  );
  sub("login <name>", "sign in to a server, in a browser").action((name: string, flags: AgentFlags) =>
    withServer(name, flags, async (server) => (await servers()).signIn(server, warn)),
  );
  sub("logout <name>", "forget a server's tokens").action((name: string, flags: AgentFlags) =>
    withServer(name, flags, async (server) => server.signOut()),
  );
}
