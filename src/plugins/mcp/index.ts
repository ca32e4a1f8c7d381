import type { Plugin } from "../../plugin/index.ts";

export const NO_SERVERS = "There are no MCP servers. Add one with: sworn mcp add";

export const mcp = (): Plugin => ({
  name: "mcp",
  setup: (host) =>
    Object.keys(host.settings.mcpServers ?? {}).length
      ? import("./parts.ts").then(({ mcpParts }) => mcpParts(host))
      : { commands: [{ name: "mcp", description: "Show MCP servers", run: () => NO_SERVERS }] },
});
