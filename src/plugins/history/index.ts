import type { Plugin } from "../../plugin/index.ts";

const commands = () => import("./commands.ts");

export const history = (): Plugin => ({
  name: "history",
  setup: () => ({
    commands: [
      {
        name: "tree",
        usage: "[words]",
        description: "List or search the session's history, with its branches",
        run: async (query, session) => (await commands()).tree(session, query),
      },
      {
        name: "branch",
        usage: "EVENT [summary]",
        description: "Go on from an earlier event, with a summary of the branch left if you like",
        run: async (args, session) => (await commands()).branch(session, args),
      },
      {
        name: "name",
        aliases: ["rename"],
        usage: "[name]",
        description: "Name the session",
        run: async (text, session) => (await commands()).name(session, text),
      },
    ],
  }),
});
