import * as z from "zod";

const fields = z.record(z.string(), z.json());

const hook = z.strictObject({
  on: z.enum(["open", "input", "beforeTool", "afterTool", "beforeEnd", "end", "close"]),
  command: z.string().regex(/\S/, "Give a command"),
  tools: z.array(z.string()).describe("Only for these tools. * stands for any text").optional(),
  timeout: z.number().positive().max(3600).describe("Seconds").optional(),
  sandbox: z.boolean().describe("If false, it runs outside the sandbox").optional(),
  cwd: z.string().optional(),
  env: z.record(z.string(), z.string()).describe("More variables").optional(),
});

export const extensions = {
  $schema: z.string().describe("For editors: the JSON Schema of this file"),
  profiles: z
    .record(z.string(), fields)
    .describe("Your own profiles: settings by name, each of which may extend another"),
  addPlugins: z.array(z.string()).describe("More plugins: files, or npm packages that are installed"),
  hooks: z.array(hook).describe("Shell commands to run at points of a turn"),
  // Each server is checked as it starts, so that a wrong one stops no other.
  mcpServers: z.record(z.string(), fields).describe("MCP servers, as in .mcp.json"),
};
