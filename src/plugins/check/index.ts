import { goalOf } from "../../plugin/changes.ts";
import type { Plugin } from "../../plugin/index.ts";
import { summarise } from "./summary.ts";

export const check = (): Plugin => ({
  name: "check",
  setup: ({ settings, session }) => ({
    events: {
      // Without this plugin, a session with a goal would succeed unchecked.
      "check.goal": { skippable: false },
      "check.result": { skippable: true },
      "check.summary": { skippable: true },
    },
    prompt: [
      {
        name: "check",
        text(lane) {
          const command = lane.parent ? undefined : goalOf(session().state);
          return command && `When you stop, this check is run and must pass. Do not weaken it or its tests: ${command}`;
        },
      },
    ],
    commands: [
      {
        name: "goal",
        usage: "[COMMAND|off]",
        description: "Set the command that must pass before a turn counts as done",
        run: async (args, open) => (await import("./run.ts")).goalCommand(args, open),
      },
    ],
    hooks: {
      async open(open) {
        if (settings.check !== undefined) await (await import("./run.ts")).setGoal(settings.check, open);
      },
      async beforeEnd(lane) {
        const command = lane.parent ? undefined : goalOf(lane.session.state);
        return command ? (await import("./run.ts")).runCheck(command, lane) : undefined;
      },
      end: (result, lane) => (lane.parent ? undefined : summarise(result, lane)),
    },
  }),
});
