// One live connection to a server, and its list of tools.
import { pathToFileURL } from "node:url";
import { Client, ProtocolError, SdkHttpError, type Transport } from "@modelcontextprotocol/client";
import * as z from "zod/mini";
import { type Json, VERSION } from "../../plugin/index.ts";
import { memberName } from "./names.ts";

const MAX_PAGES = 1000;

/** Looser than the specification, so that one odd tool does not lose the whole list. */
const page = z.object({ tools: z.array(z.unknown()), nextCursor: z.nullish(z.string()) });
const definition = z.object({
  name: z.string().check(z.minLength(1)),
  description: z.nullish(z.string()),
  inputSchema: z.nullish(z.record(z.string(), z.custom<Json>())),
});

export type Definition = z.infer<typeof definition>;

export interface Listing {
  /** By the name that the model uses. */
  tools: Map<string, Definition>;
  /** Tools that are left out, since their definition is malformed. */
  broken: string[];
}

/** A transport that can say why it closed. */
export type Ending = Transport & { ended?: string };

export class Connection {
  readonly client: Client;
  private listing?: Promise<Listing>;

  constructor(
    readonly transport: Ending,
    private readonly group: string,
    private readonly timeout: number,
    modern: boolean,
    roots: string[],
  ) {
    const stale = () => {
      this.listing = undefined;
    };
    this.client = new Client(
      { name: "sworn", version: VERSION },
      {
        capabilities: { roots: {}, elicitation: { form: {}, url: {} } },
        versionNegotiation: { mode: modern ? "auto" : "legacy" },
        listChanged: { tools: { autoRefresh: false, debounceMs: 0, onChanged: stale } },
        listMaxPages: MAX_PAGES,
        logger: {},
      },
    );
    this.client.setRequestHandler("roots/list", () => ({
      roots: roots.map((root) => ({ uri: pathToFileURL(root).href })),
    }));
  }

  /** Asked for again after the server says that it has changed. */
  list(refresh = false): Promise<Listing> {
    if (refresh) this.listing = undefined;
    this.listing ??= this.fetchList().catch((error) => {
      this.listing = undefined;
      throw error;
    });
    return this.listing;
  }

  private async fetchList(): Promise<Listing> {
    const listing: Listing = { tools: new Map(), broken: [] };
    if (!this.client.getServerCapabilities()?.tools) return listing;
    const cursors = new Set<string>();
    for (let cursor: string | undefined; ; ) {
      const request = { method: "tools/list", params: { cursor } };
      const { tools, nextCursor } = await this.client.request(request, page, { timeout: this.timeout });
      for (const given of tools) {
        const { data } = definition.safeParse(given);
        if (data) listing.tools.set(memberName(this.group, data.name), data);
        else listing.broken.push(String((given as { name?: unknown } | null)?.name ?? "one with no name"));
      }
      if (!nextCursor || cursors.has(nextCursor)) return listing;
      if (cursors.add(nextCursor).size > MAX_PAGES) throw new Error(`its list of tools has over ${MAX_PAGES} pages`);
      cursor = nextCursor;
    }
  }
}

/** Most servers take the `initialize` handshake. One that speaks only a later protocol refuses it. */
export const refusesHandshake = (error: unknown): boolean =>
  error instanceof ProtocolError || (error instanceof SdkHttpError && error.status === 400);

/** How a server of the older HTTP transport answers the newer one's first request. */
export const refusesPost = (error: unknown): boolean =>
  error instanceof SdkHttpError && [400, 404, 405].includes(error.status);
