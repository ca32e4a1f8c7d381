import type { Plugin } from "../../plugin/index.ts";

export const permissions = (): Plugin => ({
  name: "permissions",
  needs: ["workspace"],
  setup({ settings }) {
    let code: Promise<typeof import("./judge.ts")> | undefined;
    return {
      policy: settings.permissions,
      policies: [
        async (action, lane) => {
          if (action.type !== "call") return;
          if (!settings.permissions && !action.access.network && !action.access.write?.length) return;
          code ??= import("./judge.ts");
          return (await code).judge(action, lane, settings);
        },
      ],
      commands: [
        {
          name: "permissions",
          description: "Show the sandbox's walls and the rules",
          run: async (_, session) => (await import("./describe.ts")).describe(session, settings),
        },
      ],
    };
  },
});
