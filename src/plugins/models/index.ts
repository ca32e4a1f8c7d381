import { attempt, keyHeaders } from "../../plugin/exchange.ts";
import { codecFor, type Plugin, type Route, SwornError } from "../../plugin/index.ts";

export const models = (): Plugin => ({
  name: "models",
  needs: ["credentials"],
  setup: (host) => ({
    provides: {
      model: {
        async route(choice, recorded): Promise<Route> {
          const { baseUrl, api = "chat", contextWindow, price } = host.settings;
          const model = choice ?? host.settings.model;
          if (!baseUrl && recorded) return { ...recorded, model: model ?? recorded.model };
          if (!baseUrl || !model) throw new SwornError("settings", "No model is set. Give --base-url and --model.");
          const [input = 0, output = 0] = price?.split(",").map((rate) => Math.round(Number(rate) * 1e6)) ?? [];
          const window = contextWindow ?? Number(host.env.SWORN_CONTEXT_WINDOW ?? 128_000);
          const route = { provider: "custom", model, api, baseUrl, contextWindow: window, quirks: {} };
          return price ? { ...route, price: { input, output } } : route;
        },
        async send(call) {
          const codec = await codecFor(call.route.api);
          const key = host.use("credentials").get("SWORN_API_KEY");
          const headers = key ? keyHeaders(key, codec.keyHeader) : {};
          return [await attempt({ ...call, codec, headers, secrets: key ? [key] : [] })];
        },
      },
    },
  }),
});
