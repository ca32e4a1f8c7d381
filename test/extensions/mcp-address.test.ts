import { expect, test } from "vitest";
import { serve } from "../reach/support.ts";
import { scratch } from "../support/index.ts";

test("a misspelt address of an MCP server gives the status that it answered with", async () => {
  const server = await serve((request, response) => request.resume().on("end", () => response.writeHead(404).end()));
  const url = `${server.url}/wrong`;
  const box = scratch({ "~/.config/sworn/mcp.json": JSON.stringify({ mcpServers: { s: { url } } }) });
  const { code, stdout, stderr } = await box.sworn(["mcp", "list"]);
  expect(code).toBe(1);
  expect(stdout + stderr).toContain("MCP server s failed: it answered with status 404.");
});
