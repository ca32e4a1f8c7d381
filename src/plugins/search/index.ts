import type { Plugin } from "../../plugin/index.ts";

export const search = (): Plugin => ({
  name: "search",
  setup: () => ({
    tools: [
      { name: "grep", summary: "Search files {pattern, path?}", load: async () => (await import("./grep.ts")).grep },
      { name: "glob", summary: "Find files {pattern}", load: async () => (await import("./glob.ts")).glob },
    ],
  }),
});
