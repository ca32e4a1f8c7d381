import type { Plugin } from "../../plugin/index.ts";

const commands = () => import("./commands.ts");

export const cost = (): Plugin => ({
  name: "cost",
  setup: () => ({
    commands: [
      {
        name: "cost",
        description: "Show the session's tokens and cost, by model",
        run: async (_, session) => (await commands()).cost(session),
      },
      {
        name: "budget",
        usage: "[USD]",
        description: "Show or set the most that this session may cost",
        run: async (amount, session) => (await commands()).budget(session, amount),
      },
    ],
  }),
});
