import type { Plugin } from "../../plugin/index.ts";

declare module "../../core/events.ts" {
  interface Bodies {
    /** Pico-dollars of the session's budget that went to a schedule. */
    "schedule.budget": { id: string; amount: string };
  }
}

export const schedule = (): Plugin => ({
  name: "schedule",
  setup: (host) => ({
    tools: [
      {
        name: "schedule",
        summary: "Run a prompt later or by cron",
        load: async () => (await import("./actions.ts")).scheduleTool(host),
      },
    ],
    commands: [
      {
        name: "schedule",
        usage: "[WHEN [--budget USD] -- PROMPT|remove ID]",
        description: "Run a prompt later or by cron, or list what is scheduled",
        run: async (args) => (await import("./actions.ts")).command(args, host),
      },
    ],
    events: { "schedule.budget": { skippable: true } },
    hooks: {
      async open(session) {
        if (session.state.byKind["schedule.budget"]) (await import("./budget.ts")).keepAside(session);
      },
    },
    // With no rule to remember, the user is asked each time.
    policies: [
      (action) =>
        action.type === "call" && action.tool.name === "schedule" && action.access.sink
          ? {
              decision: "ask",
              reason: "It changes what runs later, unwatched, with this session's permissions.",
              hint: "The user can do it with: sworn schedule",
            }
          : undefined,
    ],
  }),
});
