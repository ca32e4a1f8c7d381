import type { Plugin } from "../../plugin/index.ts";

/** Takes the place of the plugin that provides the model, keeps its commands, and sends every call through a notary. */
export const notary = (models: Plugin): Plugin => ({
  name: models.name,
  needs: ["credentials", "signer"],
  async setup(host) {
    const direct = await models.setup(host);
    const own = (await import("./parts.ts")).notaryParts(host);
    return {
      ...direct,
      ...own,
      provides: { ...direct.provides, ...own.provides },
      hooks: { ...direct.hooks, ...own.hooks },
    };
  },
});
