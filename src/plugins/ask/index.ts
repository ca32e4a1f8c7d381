import type { Plugin, ToolEntry } from "../../plugin/index.ts";

export const ask = (): Plugin => ({
  name: "ask",
  setup() {
    const tools: ToolEntry[] = [];
    const load = async () => (await import("./tool.ts")).askTool;
    return {
      tools,
      hooks: {
        open(session) {
          if (session.interactive) tools.push({ name: "ask", summary: "Ask the user a question", load });
        },
      },
    };
  },
});
