import type { ModelRow, Provider } from "./providers.ts";

const FILES = import.meta.glob<{ default: { models: Record<string, ModelRow> } }>("./catalogue/*.generated.json");

/** One provider's rows. They are written by scripts/catalogue.mjs. */
export async function catalogueOf({ catalogue }: Provider): Promise<Map<string, ModelRow>> {
  const file = await FILES[`./catalogue/${catalogue}.generated.json`]?.();
  return new Map(Object.entries(file?.default.models ?? {}));
}
