import { credentialsFrom } from "../../plugin/credentials.ts";
import type { Plugin } from "../../plugin/index.ts";

export const secrets = (): Plugin => ({
  name: "secrets",
  setup: (host) => ({ provides: { credentials: credentialsFrom(host.env, host.paths) } }),
});
