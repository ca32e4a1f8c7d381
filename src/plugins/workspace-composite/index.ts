import type { Plugin } from "../../plugin/index.ts";

/**
 * Shows the root of each mounted workspace at a path of the base's, absolute or from its root. The longest path wins.
 * Commands run in the base, and do not see the others.
 */
export const compositeWorkspace = (base: Plugin, mounts: Record<string, Plugin>): Plugin => ({
  name: "workspace",
  setup: async (host) => (await import("./mount.ts")).mount(host, base, mounts),
});
