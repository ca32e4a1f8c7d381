import type { Plugin } from "../../plugin/index.ts";
import type { Terminals } from "./tool.ts";

export const terminal = (): Plugin => ({
  name: "terminal",
  setup(host) {
    let loading: Promise<Terminals> | undefined;
    let terminals: Terminals | undefined;
    const load = async () => {
      loading ??= import("./tool.ts").then(({ Terminals }) => new Terminals(host));
      terminals = await loading;
      return terminals.tool;
    };
    const workspace = host.find("workspace");
    if (!workspace || workspace.traits?.commands === "none") return {};
    return {
      tools: [{ name: "terminal", summary: "Drive a REPL or debugger", load }],
      listeners: [(update) => update.type === "event" && terminals?.observe(update.event)],
      hooks: { end: async (_, lane) => void (lane.parent && (await terminals?.close(lane.name))) },
      close: () => terminals?.close(),
    };
  },
});
