import type { Plugin } from "../../plugin/index.ts";

/** Sends every model call through a notary. It has the name of the plugin whose place it takes. */
export const notary = (): Plugin => ({
  name: "models",
  needs: ["credentials", "signer"],
  setup: async (host) => (await import("./parts.ts")).notaryParts(host),
});
