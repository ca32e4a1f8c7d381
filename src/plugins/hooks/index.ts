import type { Plugin } from "../../plugin/index.ts";

export const hooks = (): Plugin => ({
  name: "hooks",
  setup: (host) => (host.settings.hooks?.length ? import("./parts.ts").then(({ hookParts }) => hookParts(host)) : {}),
});
