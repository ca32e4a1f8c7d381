// What a picker or a first-run screen needs to know about models. Find it with `host.find("models")`.
import type { Price } from "../core/index.ts";

export interface ProviderInfo {
  /** What comes before the slash in a model's name. */
  id: string;
  name: string;
  /** The variable that holds its key. */
  key?: string;
  /** `local` is a server that needs no key, and may not be running. */
  status: "ready" | "local" | "unset";
  /** What to do, if it is unset. */
  problem?: string;
  /** A good first choice, as `provider/id`. */
  default?: string;
}

export interface ModelInfo {
  /** What `--model` and `setModel` take. */
  choice: string;
  provider: string;
  contextWindow?: number;
  price?: Price;
  /** The efforts that it takes, if that is known. */
  efforts?: readonly string[];
}

export interface ModelDirectory {
  providers(): Promise<ProviderInfo[]>;
  /**
   * The models of the providers that are ready, of `all`, or of one. Servers with no catalogue are asked, but the usual
   * ports of local servers are tried only with `local` or for a provider that is named.
   */
  list(options?: { provider?: string; all?: boolean; local?: boolean }): Promise<ModelInfo[]>;
  /** The ids of the models at a base URL. Empty if it cannot be reached, or gives no list. */
  servedAt(baseUrl: string): Promise<string[]>;
}

declare module "./parts.ts" {
  interface Seams {
    models: ModelDirectory;
  }
}
