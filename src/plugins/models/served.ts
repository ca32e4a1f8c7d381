// What a server says about its own models. Each kind has its own names for the same two facts.
import { httpRequest } from "../../plugin/http.ts";
import { codecFor, type Host } from "../../plugin/index.ts";
import { headersFor, ownCodecs } from "./access.ts";
import { baseUrlOf, type ModelRow, type Provider } from "./providers.ts";

const WAIT_MS = 2_000;

interface Entry {
  id?: string;
  name?: string;
  loaded_context_length?: number;
  max_model_len?: number;
  context_length?: number;
  context_window?: number;
  max_input_tokens?: number;
  inputTokenLimit?: number;
  meta?: { n_ctx?: number };
}

interface Listing {
  data?: Entry[];
  models?: Entry[];
  default_generation_settings?: { n_ctx?: number };
}

const idOf = ({ id, name }: Entry) => String(id ?? name ?? "").replace(/^models\//, "");
const entriesOf = (listing: Listing | undefined) =>
  ([listing?.data, listing?.models].find(Array.isArray) ?? []).filter(Boolean);

/** The window that the model runs with. The one that it was trained for is often far larger, and is ignored. */
const windowsOf = (entry: Entry | undefined) => [
  entry?.loaded_context_length,
  entry?.max_model_len,
  entry?.context_length,
  entry?.context_window,
  entry?.max_input_tokens,
  entry?.inputTokenLimit,
  entry?.meta?.n_ctx,
];

/** Undefined if the server gives no list. */
export async function servedBy(provider: Provider, host: Host): Promise<Map<string, ModelRow> | undefined> {
  const base = new URL(baseUrlOf(provider, host.env));
  const codec = await codecFor(provider.api, ownCodecs(host));
  const headers = { ...codec.headers, ...headersFor(provider, codec, host).headers };
  async function get(path: string): Promise<Listing | undefined> {
    try {
      const url = `${base.origin}${base.pathname.replace(/\/$/, "")}/${path}${base.search}`;
      const response = await httpRequest(url, { headers, signal: AbortSignal.timeout(WAIT_MS) });
      const text = await response.text();
      return response.status === 200 ? JSON.parse(text) : undefined;
    } catch {
      return undefined;
    }
  }
  const [listing, details] = await Promise.all([get("models"), provider.describe ? get(provider.describe) : undefined]);
  if (!listing) return undefined;
  const described = new Map(entriesOf(details).map((entry) => [idOf(entry), entry]));
  return new Map(
    entriesOf(listing).map((entry) => {
      const id = idOf(entry);
      const windows = [
        ...windowsOf(described.get(id)),
        details?.default_generation_settings?.n_ctx,
        ...windowsOf(entry),
      ];
      return [id, { contextWindow: windows.find((tokens) => Number.isSafeInteger(tokens) && Number(tokens) > 0) }];
    }),
  );
}
