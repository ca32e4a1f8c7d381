import type { Plugin } from "../../plugin/index.ts";

export const labels = (): Plugin => ({
  name: "labels",
  setup: (host) => {
    const policy = host.settings.labels;
    return policy ? import("./parts.ts").then(({ partsFor }) => partsFor(host, policy)) : {};
  },
});
