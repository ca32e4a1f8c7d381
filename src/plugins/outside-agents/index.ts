import type { Plugin } from "../../plugin/index.ts";

declare module "../../core/events.ts" {
  interface Bodies {
    /** A task went to another party. The record has its answer, and cannot show how that was made or what it cost. */
    "outside.task": { agent: string; protocol: "acp" | "a2a"; party: string; child: string; proven: false };
  }
}

export const outsideAgents = (): Plugin => ({
  name: "outside-agents",
  needs: ["credentials"],
  setup: async (host) => ({
    events: { "outside.task": { skippable: true } },
    agents: (await import("./agents.ts")).agentsOf(host),
  }),
});
