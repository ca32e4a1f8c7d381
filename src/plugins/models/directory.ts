import { type Host, messageOf } from "../../plugin/index.ts";
import type { ModelDirectory, ModelInfo, ProviderInfo } from "../../plugin/models.ts";
import { parsePrice } from "../../plugin/price.ts";
import { baseUrlOf, CUSTOM, keyOf, misconfigured, type Provider } from "./providers.ts";
import { rowsOf } from "./route.ts";

/** A sign that the user has set up a cloud's own sign-in. Whether it works is known only when it is used. */
const CLOUD_SIGNS = { aws: ["AWS_PROFILE", "AWS_ACCESS_KEY_ID"], google: ["GOOGLE_CLOUD_PROJECT"] };

function statusOf(provider: Provider, host: Host): Pick<ProviderInfo, "status" | "problem"> {
  try {
    const key = keyOf(provider, host);
    baseUrlOf(provider, host.env);
    const signs = provider.auth && !key ? CLOUD_SIGNS[provider.auth] : undefined;
    if (signs?.every((name) => !host.env[name])) return { status: "unset", problem: `Set ${signs.join(" or ")}.` };
    return { status: provider.local ? "local" : "ready" };
  } catch (error) {
    return { status: "unset", problem: messageOf(error) };
  }
}

async function modelsOf(provider: Provider, host: Host): Promise<ModelInfo[]> {
  const rows = (await rowsOf(provider, host)) ?? new Map();
  for (const [id, own] of Object.entries(provider.models ?? {})) rows.set(id, { ...rows.get(own.like ?? id), ...own });
  return [...rows].map(([id, { contextWindow, price, efforts }]) => ({
    choice: `${provider.id}/${id}`,
    provider: provider.id,
    contextWindow,
    price: typeof price === "string" ? parsePrice(price) : price,
    efforts,
  }));
}

export function directory(host: Host, providers: ReadonlyMap<string, Provider>): ModelDirectory {
  const known = [...providers.values()].filter(({ id, baseUrl }) => id !== CUSTOM || baseUrl);
  return {
    providers: async () =>
      known.map((provider) => ({
        id: provider.id,
        name: provider.name,
        key: provider.key,
        default: provider.default && `${provider.id}/${provider.default}`,
        ...statusOf(provider, host),
      })),
    async servedAt(baseUrl) {
      const rows = await rowsOf({ ...(providers.get(CUSTOM) as Provider), baseUrl }, host);
      return [...(rows?.keys() ?? [])];
    },
    async list({ provider: id, all, local } = {}) {
      if (id && !providers.has(id)) throw misconfigured(`There is no provider "${id}". See sworn models --providers.`);
      const wanted = known.filter((provider) => {
        if (id) return provider.id === id;
        const { status } = statusOf(provider, host);
        return status === "local" ? local || provider.configured : status === "ready" || (all && provider.catalogue);
      });
      return (await Promise.all(wanted.map((provider) => modelsOf(provider, host)))).flat();
    },
  };
}
