import type { Plugin } from "../../plugin/index.ts";

export const workflow = (): Plugin => ({
  name: "workflow",
  setup: () => ({
    tools: [
      {
        name: "workflow",
        summary: "Script many tool or subagent calls",
        load: async () => (await import("./tool.ts")).workflowTool,
      },
    ],
  }),
});
