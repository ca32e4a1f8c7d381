// A live session across processes: JSON-RPC on a unix socket that only this user, and no sandbox, can reach.
import { chmodSync, closeSync, mkdirSync, openSync, readdirSync, rmSync, statSync } from "node:fs";
import { connect, createServer, type Socket } from "node:net";
import { basename, dirname, join } from "node:path";
import { createMessageConnection, type MessageConnection, ResponseError } from "vscode-jsonrpc/node";
import { codeOf, type ErrorCode, messageOf, type Paths, SwornError, type Update } from "../../plugin/index.ts";
import type { Live } from "../view/live.ts";

/** The size of `sun_path` on macOS, less its terminator. Node cuts a longer path short without a word. */
const MAX_PATH = 103;
const METHODS = ["info", "submit", "answer", "cancel", "withdraw", "complete", "readBlob"] as const;
const APPLICATION_ERROR = 1;

const folderOf = (paths: Paths) => join(paths.data, "live");

function socketOf(paths: Paths, id: string): string {
  if (!/^[\w-]+$/.test(id)) throw new SwornError("usage", `"${id}" is not a session id.`);
  return join(folderOf(paths), id);
}

/** A name for the socket that fits an address, valid until `release`. */
function addressOf(path: string): { address: string; release(): void } {
  if (Buffer.byteLength(path) <= MAX_PATH) return { address: path, release() {} };
  const folder = openSync(dirname(path), "r");
  const address = `/proc/self/fd/${folder}/${basename(path)}`;
  if (process.platform === "linux" && address.length <= MAX_PATH) return { address, release: () => closeSync(folder) };
  closeSync(folder);
  throw new SwornError("limit", `${path} is too long for a socket. Set XDG_DATA_HOME to a shorter folder.`);
}

/** What arrives together leaves together. The first batch is sent at once, even if it is empty. */
export function watchInBatches(live: Live, from: number, send: (updates: Update[]) => void): () => void {
  const batch: Update[] = [];
  const flush = () => batch.length && send(batch.splice(0));
  const stop = live.watch((update) => batch.push(update) === 1 && setImmediate(flush), from);
  send(batch.splice(0));
  return () => {
    stop();
    flush();
  };
}

/** A message that cannot be sent means a closed socket, which each side hears of by itself. */
const tell = (connection: MessageConnection, method: string, params: object) =>
  void (async () => connection.sendNotification(method, params))().catch(() => {});

function exposeLive(live: Live, connection: MessageConnection): void {
  const watches = new Map<number, () => void>();
  for (const method of METHODS) {
    connection.onRequest(method, ({ args }: { args: unknown[] }) =>
      // JSON has no undefined.
      (live[method] as (...args: unknown[]) => Promise<unknown>)(...args.map((arg) => arg ?? undefined)).catch(
        (error) => new ResponseError(APPLICATION_ERROR, messageOf(error), codeOf(error)),
      ),
    );
  }
  connection.onNotification("watch", ({ watch, from }: { watch: number; from: number }) => {
    const stop = watchInBatches(live, from, (updates) => tell(connection, "updates", { watch, updates }));
    watches.set(watch, stop);
  });
  connection.onNotification("unwatch", ({ watch }: { watch: number }) => {
    watches.get(watch)?.();
    watches.delete(watch);
  });
  connection.onClose(() => {
    for (const stop of watches.values()) stop();
  });
  connection.listen();
}

/** Serves a session that this process holds open. Resolves to the function that stops it. */
export async function serveLive(live: Live, paths: Paths, id: string): Promise<() => void> {
  const path = socketOf(paths, id);
  mkdirSync(dirname(path), { recursive: true, mode: 0o700 });
  // We hold the session's lock, so a socket that is there was left by a crash.
  rmSync(path, { force: true });
  const { address, release } = addressOf(path);
  const clients = new Set<Socket>();
  const server = createServer((socket) => {
    clients.add(socket.on("close", () => clients.delete(socket)));
    exposeLive(live, createMessageConnection(socket, socket));
  });
  await new Promise<void>((resolve, reject) => server.on("error", reject).listen(address, resolve));
  chmodSync(path, 0o600);
  return () => {
    server.close();
    release();
    for (const client of clients) client.destroy();
  };
}

/** The sessions that have a socket. After a crash one may be left that nobody answers. */
export const liveIds = (paths: Paths): string[] =>
  statSync(folderOf(paths), { throwIfNoEntry: false }) ? readdirSync(folderOf(paths)) : [];

export interface RemoteLive extends Live {
  /** Resolves when either side has gone. */
  closed: Promise<void>;
}

/** The session that another process runs, or undefined if none does. */
export async function connectLive(paths: Paths, id: string): Promise<RemoteLive | undefined> {
  const path = socketOf(paths, id);
  if (!statSync(path, { throwIfNoEntry: false })) return undefined;
  const { address, release } = addressOf(path);
  const socket = connect(address);
  const connected = await new Promise((resolve) =>
    socket.on("connect", () => resolve(true)).on("error", () => resolve(false)),
  );
  release();
  return connected ? remote(socket, id) : undefined;
}

function remote(socket: Socket, id: string): RemoteLive {
  const connection = createMessageConnection(socket, socket);
  const listeners = new Map<number, (update: Update) => void>();
  let watches = 0;
  const request = async (method: string, args: unknown[]) => {
    try {
      return (await connection.sendRequest(method, { args })) ?? undefined;
    } catch (error) {
      if (error instanceof ResponseError && error.code === APPLICATION_ERROR) {
        throw new SwornError((error.data as ErrorCode) ?? "unavailable", error.message);
      }
      throw new SwornError("closed", `The process that ran session ${id} has left it. Open it again.`, {
        cause: error,
      });
    }
  };
  connection.onNotification("updates", ({ watch, updates }: { watch: number; updates: Update[] }) => {
    for (const update of updates) listeners.get(watch)?.(update);
  });
  connection.listen();
  const methods = METHODS.map((method) => [method, (...args: unknown[]) => request(method, args)]);
  return {
    ...(Object.fromEntries(methods) as Omit<Live, "watch" | "close">),
    watch(listener, from = 0) {
      const watch = watches++;
      listeners.set(watch, listener);
      tell(connection, "watch", { watch, from });
      return () => listeners.delete(watch) && tell(connection, "unwatch", { watch });
    },
    closed: new Promise<void>((resolve) => socket.on("close", () => resolve())).then(() => connection.dispose()),
    close: async () => void socket.destroy(),
  };
}
