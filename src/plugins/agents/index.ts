import type { Plugin } from "../../plugin/index.ts";
import type { Children } from "./children.ts";

export const agents = (): Plugin => ({
  name: "agents",
  setup(host) {
    let loaded: Promise<Children> | undefined;
    const children = () => (loaded ??= import("./children.ts").then(({ Children }) => new Children(host)));
    const ifAny = () => (host.session().state.byKind["agents.start"] ? children() : undefined);
    return {
      tools: [
        {
          name: "agent",
          summary: "Delegate a {task} to a (named) subagent",
          load: async () => (await import("./tool.ts")).agentTool(await children()),
        },
      ],
      events: {
        "agents.start": { skippable: true },
        "agents.task": { skippable: true },
        "agents.done": { skippable: true },
      },
      commands: [
        {
          name: "agents",
          usage: "[send NAME TEXT|wait NAME|cancel NAME|types]",
          description: "List, message or cancel subagents",
          run: async (args) => (await import("./command.ts")).command(args, await children()),
        },
      ],
      policies: [async (action, lane) => lane.parent && (await ifAny())?.judge(action, lane)],
      hooks: {
        beforeStep: async (lane) => (await ifAny())?.beforeStep(lane),
        beforeEnd: async (lane) => (await ifAny())?.beforeEnd(lane),
        end: async (_, lane) => lane.parent && (await loaded)?.cancelUnder(lane),
        close: async () => (await loaded)?.cancelUnder(),
      },
    };
  },
});
