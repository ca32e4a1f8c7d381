import { join } from "node:path";
import type { Plugin } from "../../plugin/index.ts";
import { signingKey } from "../../plugin/signing-key.ts";

export const signer = (): Plugin => ({
  name: "signer",
  async setup({ paths, settings }) {
    const key = await signingKey(join(paths.data, "signing-key.json"), "sworn");
    return { provides: { signer: { ...key, trusted: settings.trustedKeys } } };
  },
});
