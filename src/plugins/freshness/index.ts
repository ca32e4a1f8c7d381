import type { Plugin } from "../../plugin/index.ts";

export const freshness = (): Plugin => ({
  name: "freshness",
  async setup(host) {
    const { maxAge } = host.settings;
    return {
      ...(maxAge && (await import("./limits.ts")).enforce(maxAge, host)),
      commands: [
        {
          name: "asof",
          description: "Show how old this conversation's inputs are",
          run: async (_, session) => (await import("./limits.ts")).describe(session.main),
        },
      ],
    };
  },
});
