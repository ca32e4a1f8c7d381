import type { Plugin } from "../../plugin/index.ts";

const load = async () => (await import("./tool.ts")).askTool;

export const ask = (): Plugin => ({
  name: "ask",
  setup: (host) => ({ tools: host.interactive ? [{ name: "ask", summary: "Ask the user a question", load }] : [] }),
});
