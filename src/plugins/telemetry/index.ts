import type { Plugin, Settings } from "../../plugin/index.ts";
import { withPeers } from "../../plugin/peers.ts";

const PEERS = ["api", "sdk-trace-base", "resources", "exporter-trace-otlp-http"];

export const telemetry = (settings: NonNullable<Settings["telemetry"]>): Plugin => ({
  name: "telemetry",
  async setup(host) {
    const packages = PEERS.map((name) => `@opentelemetry/${name}`);
    return (await withPeers("Telemetry", packages, () => import("./export.ts"))).exportSpans(host, settings);
  },
});
