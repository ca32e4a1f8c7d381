// All that a first request needs, in one piece that loads when a model is first asked for.
import type { Host, Model } from "../../plugin/index.ts";
import { sender } from "./access.ts";
import { providersFrom } from "./providers.ts";
import { resolve } from "./route.ts";

export function service(host: Host) {
  const providers = providersFrom(host.settings);
  const model: Model = {
    route: (choice, recorded) => resolve(host, providers, choice, recorded),
    send: sender(host, providers),
  };
  return { model, providers };
}
