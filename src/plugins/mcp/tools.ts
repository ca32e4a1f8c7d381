// A server as tools: its group, which lists and searches, and each of its members. No schema of a server's is ever
// declared to a provider, so none can get a request refused.
import type { Tool as McpTool } from "@modelcontextprotocol/client";
import { type Host, messageOf, oneLine, SwornError, type Tool } from "../../plugin/index.ts";
import type { Connection, Definition, Listing } from "./connection.ts";
import { type Block, callResult, outputOf } from "./content.ts";
import { memberName } from "./names.ts";
import type { Server } from "./server.ts";

const LISTED = 40;
const FOUND = 8;
const FINDS = "`search` finds tools and resources by words, with each tool's arguments. `resource` reads a URI.";

const schemaOf = ({ inputSchema }: Definition) => ({ type: "object", ...inputSchema });

function manual(server: Server, { tools, broken }: Listing, instructions = ""): string {
  const lines = [...tools]
    .slice(0, LISTED)
    .map(([name, { description }]) => `${name}: ${oneLine(description ?? "", 100)}`);
  return [
    `The MCP server ${server.name} has ${tools.size} tools. Call one by its name.`,
    instructions && `The server says: ${oneLine(instructions, 2000)}`,
    ...lines,
    tools.size > LISTED && `${tools.size - LISTED} more are found by searching.`,
    broken.length && `Left out, since their definitions are malformed: ${oneLine(broken.join(", "), 500)}`,
    FINDS,
  ]
    .filter(Boolean)
    .join("\n");
}

/** The entries that have any of the words, best first. A word in the name counts double. */
function best<T>(entries: T[], search: string, textsOf: (entry: T) => unknown[]): T[] {
  const words = search.toLowerCase().match(/[\p{L}\p{N}]+/gu) ?? [""];
  const scored = entries.map((entry) => {
    const [name = "", about = ""] = textsOf(entry).map((text) => String(text ?? "").toLowerCase());
    return { entry, score: words.reduce((sum, word) => sum + 2 * +name.includes(word) + +about.includes(word), 0) };
  });
  return scored
    .filter(({ score }) => score)
    .sort((a, b) => b.score - a.score)
    .map(({ entry }) => entry);
}

export async function resourcesOf({
  client,
}: Connection): Promise<{ uri: string; name: string; description?: string }[]> {
  if (!client.getServerCapabilities()?.resources) return [];
  const { resources } = await client.listResources();
  // Many servers with resources do not know this method.
  const { resourceTemplates = [] } = await client.listResourceTemplates().catch(() => ({ resourceTemplates: [] }));
  return [...resources, ...resourceTemplates.map((template) => ({ ...template, uri: template.uriTemplate }))];
}

async function search(connection: Connection, words: string): Promise<string> {
  const tools = best([...(await connection.list()).tools], words, ([, tool]) => [tool.name, tool.description]);
  const problems: string[] = [];
  const all = await resourcesOf(connection).catch((error) => {
    problems.push(`Its resources could not be listed: ${oneLine(messageOf(error))}`);
    return [];
  });
  const resources = best(all, words, (one) => [`${one.name} ${one.uri}`, one.description]);
  const lines = [
    ...tools
      .slice(0, FOUND)
      .map(
        ([name, tool]) =>
          `${name}: ${oneLine(tool.description ?? "", 500)}\nArguments: ${JSON.stringify(schemaOf(tool))}`,
      ),
    ...tools.slice(FOUND, LISTED).map(([name]) => name),
    ...resources
      .slice(0, LISTED)
      .map(({ uri, name, description = "" }) => `Resource ${uri}: ${oneLine(`${name} ${description}`)}`),
  ];
  const more = Math.max(0, tools.length - LISTED) + Math.max(0, resources.length - LISTED);
  if (more) lines.push(`${more} more match. Use other words.`);
  return [lines.join("\n") || "Nothing matches.", ...problems].join("\n");
}

function groupTool(server: Server, description: string): Tool<{ search?: string; resource?: string }> {
  return {
    name: server.group,
    description,
    input: {
      type: "object",
      properties: { search: { type: "string" }, resource: { type: "string" } },
      additionalProperties: false,
    },
    readOnly: true,
    access: () => ({ sink: `mcp:${server.name}` }),
    async run({ search: words, resource: uri }, context) {
      const blocks = await server.use(context, async (connection, options): Promise<Block[]> => {
        if (uri) return (await connection.client.readResource({ uri }, options)).contents;
        const text = words === undefined ? manual(server, await connection.list()) : await search(connection, words);
        return [{ text }];
      });
      return { ...(await outputOf(blocks, context.lane.session)), asOf: [{ source: uri ?? `mcp:${server.name}` }] };
    },
  };
}

function memberTool(server: Server, name: string, definition: Definition): Tool<Record<string, unknown>> {
  const input = schemaOf(definition);
  return {
    name,
    description: definition.description || definition.name,
    input,
    access: () => ({ sink: `mcp:${server.name}` }),
    async run(args, context) {
      const params = { name: definition.name, arguments: args };
      const toolDefinition = { name: definition.name, inputSchema: input } as McpTool;
      const { content, structuredContent, isError } = await server.use(context, async ({ client }, options) =>
        // Only the later protocol needs the library's help, to repeat arguments in headers.
        client.getProtocolEra() === "modern"
          ? callResult.parse(await client.callTool(params, { ...options, toolDefinition }))
          : client.request({ method: "tools/call", params }, callResult, options),
      );
      const output = await outputOf(content ?? [], context.lane.session, structuredContent);
      return { ...output, status: isError ? "error" : "ok", asOf: [{ source: `mcp:${server.name}` }] };
    },
  };
}

export function loadTool(server: Server, called: string, host: Host): Promise<Tool> | Tool {
  const isGroup = called === server.group;
  // A tool that is declared up front may neither hold up the first request nor change.
  if (isGroup && host.settings.promote?.includes(called))
    return groupTool(server, `Lists the tools of the MCP server ${server.name}. ${FINDS}`);
  const found = server.use({ lane: host.session().main }, async (connection) => {
    const listing = await connection.list();
    if (isGroup) return groupTool(server, manual(server, listing, connection.client.getInstructions()));
    // The server's own spelling of a name works too.
    const name = memberName(server.group, called.slice(server.group.length + 2));
    const definition = listing.tools.get(name) ?? (await connection.list(true)).tools.get(name);
    return definition && memberTool(server, name, definition);
  });
  return found.then((tool) => {
    if (tool) return tool;
    throw new SwornError(
      "not_found",
      `There is no tool ${called}. The manual of ${server.group} lists those that work.`,
    );
  });
}
