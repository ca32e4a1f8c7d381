import { once } from "node:events";
import { createServer } from "node:http";
import { expect, onTestFinished, test } from "vitest";
import { scratch } from "../support/index.ts";

test("a misspelt address of an MCP server gives the status that it answered with", async () => {
  const server = createServer((request, response) => request.resume().on("end", () => response.writeHead(404).end()));
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => void server.close());
  const url = `http://127.0.0.1:${(server.address() as any).port}/wrong`;
  const box = scratch({ "~/.config/sworn/mcp.json": JSON.stringify({ mcpServers: { s: { url } } }) });
  const { code, stdout, stderr } = await box.sworn(["mcp", "list"]);
  expect(code).toBe(1);
  expect(stdout + stderr).toContain("MCP server s failed: it answered with status 404.");
});
