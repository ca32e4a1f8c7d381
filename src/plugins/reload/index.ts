import type { Plugin } from "../../plugin/index.ts";

export const reload = (): Plugin => ({
  name: "reload",
  setup: () => ({
    commands: [
      {
        name: "reload",
        description: "Read settings, plugins and MCP servers again",
        async run(_, session) {
          const names = () => session.tools.map(({ name }) => name);
          const before = names();
          await session.reload();
          const after = names();
          const changes = {
            New: after.filter((name) => !before.includes(name)),
            Gone: before.filter((name) => !after.includes(name)),
          };
          const told = Object.entries(changes).flatMap(([how, tools]) =>
            tools.length ? `${how}: ${tools.join(", ")}.` : [],
          );
          return ["Reloaded.", ...told].join(" ");
        },
      },
    ],
  }),
});
