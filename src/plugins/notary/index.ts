import type { Plugin } from "../../plugin/index.ts";

/** Takes the place of the plugin that provides the model, keeps its other parts, and sends every call to a notary. */
export const notary = (models: Plugin): Plugin => ({
  name: models.name,
  needs: ["credentials", "signer"],
  async setup(host) {
    const direct = await models.setup(host);
    const own = (await import("./parts.ts")).notaryParts(host);
    return { ...own, provides: { ...direct.provides, ...own.provides }, hooks: { ...direct.hooks, ...own.hooks } };
  },
});
