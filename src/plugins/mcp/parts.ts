// What MCP servers cost before one is used: a line each. The client library loads with the first connection.
import { type Command, type Host, type LazyTool, messageOf, type Parts, type Policy } from "../../plugin/index.ts";
import { groupName, ruleCovers } from "./names.ts";
import type { Server } from "./server.ts";

/** Servers start this long after the first request, which by then has left. */
const START_AFTER_MS = 100;

declare module "../../plugin/parts.ts" {
  interface Seams {
    mcp: { names: string[]; server(name: string): Promise<Server> };
  }
}

export function mcpParts(host: Host): Parts {
  const { mcpServers = {}, onlyTools, permissions, sandbox } = host.settings;
  const names = Object.keys(mcpServers)
    .filter((name) => mcpServers[name]?.disabled !== true && mcpServers[name]?.enabled !== false)
    .sort();
  const servers = new Map<string, Promise<Server>>();
  let timer: NodeJS.Timeout | undefined;
  let closed = false;

  function server(name: string): Promise<Server> {
    const made = servers.get(name) ?? import("./server.ts").then(({ Server }) => new Server(name, host));
    servers.set(name, made);
    return made;
  }

  const commands: Command[] = [
    {
      name: "mcp",
      usage: "[SERVER [PROMPT ARGS] | login SERVER]",
      description: "Show MCP servers, sign in to one, or send one of its prompts",
      run: async (args, session) =>
        (await import("./commands.ts")).mcpCommand(args, session, { names, server }, host.env.BROWSER),
    },
  ];

  async function warm(name: string): Promise<void> {
    try {
      const started = await server(name);
      commands.push(...(await (await import("./commands.ts")).promptCommands(started)));
    } catch (error) {
      if (!closed) host.session().notice(messageOf(error));
    }
  }

  const isUsable = (name: string) =>
    !permissions?.deny?.some((rule) => ruleCovers(rule, name, groupName(name))) &&
    (onlyTools?.some((tool) => `${tool}__`.startsWith(`${groupName(name)}__`)) ?? true);
  const startAll = () => Promise.all(names.filter(isUsable).map(warm));

  /** A server runs outside the sandbox, and its own word that a tool only reads is not taken. */
  const policy: Policy = (action) => {
    if (action.type !== "call" || !action.access.sink?.startsWith("mcp:")) return;
    const { name } = action.tool;
    const from = action.access.sink.slice("mcp:".length);
    const ruleIn = (rules: string[] = []) =>
      rules.filter((rule) => ruleCovers(rule, from, name)).sort((a, b) => b.length - a.length)[0];
    const denied = ruleIn(permissions?.deny);
    if (denied) return { decision: "deny", reason: `The user's settings deny this, by the rule ${denied}.` };
    // As for any tool, the longer of an allow and an ask wins.
    const [asked, allowed] = [ruleIn(permissions?.ask), ruleIn(permissions?.allow)];
    if (allowed && allowed.length > (asked?.length ?? 0) && (sandbox !== "read-only" || allowed === name)) return;
    if (asked || (sandbox === "read-only" && !action.tool.readOnly)) {
      const reason = `It needs approval to use ${name}, which may change things.`;
      return {
        decision: "ask",
        reason,
        rules: [name],
        hint: `Allow it with ${name} in the setting permissions.allow.`,
      };
    }
  };

  const entry = (name: string): LazyTool => ({
    name: groupName(name),
    summary: "MCP server; its manual lists its tools",
    group: true,
    load: async (called) => (await import("./tools.ts")).loadTool(await server(name), called, host),
  });

  return {
    provides: { mcp: { names, server } },
    tools: names.map(entry),
    commands,
    policies: [policy],
    // A tool's name may hold only a cut form of its server's, and label policies go by the whole.
    policy: { servers: names },
    listeners: [
      (update) => {
        if (update.type === "event" && update.event.kind === "request")
          timer ??= setTimeout(startAll, START_AFTER_MS).unref();
      },
    ],
    async close() {
      closed = true;
      clearTimeout(timer);
      await Promise.all([...servers.values()].map(async (made) => (await made.catch(() => undefined))?.close()));
    },
  };
}
