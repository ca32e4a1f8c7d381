import { once } from "node:events";
import { readFileSync } from "node:fs";
import { createServer, type RequestListener } from "node:http";
import { createServer as createTlsServer } from "node:https";
import type { AddressInfo } from "node:net";
import { resolve } from "node:path";
import { messageOf, SwornError } from "../../core/errors.ts";
import { handlerFor } from "./api.ts";
import { Book } from "./book.ts";
import { Folder } from "./folder.ts";
import { type NotaryOptions, type NotarySettings, readNotarySettings } from "./settings.ts";
import { Upstreams } from "./upstreams.ts";
import { Witness } from "./witness.ts";

/** Longer than a client keeps an idle connection, so that it is never the notary that drops one. */
const KEEP_ALIVE_MS = 75_000;

export interface Notary {
  url: string;
  /** Stops open calls, and stores their receipts. */
  close(): Promise<void>;
}

export async function startNotary(
  dir: string,
  options: NotaryOptions,
  env: Record<string, string | undefined>,
  report: (problem: string) => void,
): Promise<Notary> {
  const folder = new Folder(resolve(dir));
  const settings = readNotarySettings(folder.at("notary.jsonc"), options);
  const hasCeiling = (settings.sessionBudget ?? settings.clientBudget ?? settings.totalBudget) !== undefined;
  const upstreams = await Upstreams.from(settings.routes, env, hasCeiling);
  const unlock = folder.lock();
  try {
    const { sign, witness: witnessKey } = await folder.prepare();
    const book = new Book(folder, settings, sign);
    const settleAll = () => Promise.all(book.links.map(({ open }) => open?.recover()));
    await settleAll();
    const witness = new Witness(folder.at("witness.jsonl"), witnessKey);
    for (const key of [...settings.logs, ...book.links.map(({ grant }) => grant.key)]) witness.admit(key);

    const server = await listen(folder, settings, handlerFor({ folder, settings, book, upstreams, witness, report }));
    const { address, family, port } = server.address() as AddressInfo;
    return {
      url: `${settings.tls ? "https" : "http"}://${family === "IPv6" ? `[${address}]` : address}:${port}`,
      async close() {
        server.close().closeAllConnections();
        await settleAll().finally(unlock);
      },
    };
  } catch (error) {
    unlock();
    throw error;
  }
}

async function listen(folder: Folder, { host, port, tls }: NotarySettings, handler: RequestListener) {
  const pem = (path: string) => readFileSync(resolve(folder.path, path));
  try {
    const server = tls ? createTlsServer({ cert: pem(tls.cert), key: pem(tls.key) }, handler) : createServer(handler);
    server.keepAliveTimeout = KEEP_ALIVE_MS;
    await once(server.listen(port, host), "listening");
    return server;
  } catch (cause) {
    const what = `The notary cannot listen on ${host}:${port}${tls ? " with that certificate and key" : ""}`;
    throw new SwornError("settings", `${what}: ${messageOf(cause)}`, { cause });
  }
}
