import type { Plugin } from "../../plugin/index.ts";

export const recall = (): Plugin => ({
  name: "recall",
  setup: () => ({
    tools: [
      {
        name: "recall",
        summary: "Search or reread earlier steps",
        load: async () => (await import("./tool.ts")).recallTool,
      },
    ],
  }),
});
