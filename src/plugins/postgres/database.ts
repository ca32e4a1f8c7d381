// Every change is one statement. A worker that froze inside a transaction would hold its locks against all the others.
import { setTimeout as sleep } from "node:timers/promises";
import type { Pool, QueryResultRow } from "pg";
import { codeOf, messageOf, SwornError } from "../../plugin/index.ts";
import { withPeers } from "../../plugin/peers.ts";
import { migrate } from "./migrations.ts";

const CONNECTIONS = 10;
/** How long a server that has answered before may be away. */
const PATIENCE_MS = 60_000;
/** A lost connection, a server that is stopping or starting, or one with no room for another client. */
const PASSING = /^(08...|57P0[123]|53300|E[A-Z_]{4,})$/;
/**
 * A server or role may have other defaults. At a stricter isolation, racing statements fail where they should wait,
 * and with no synchronous commit, a crash loses the record of an effect that has already begun.
 */
const SESSION = `set default_transaction_isolation = 'read committed';
  select set_config('synchronous_commit', 'on', false) where current_setting('synchronous_commit') = 'off'`;
/** Whoever has not renewed a hold for this long is given up for dead. */
export const LEASE_SECONDS = 10;

export class Database {
  private answered = false;
  private readonly leases = new Map<string, Set<string>>();

  constructor(
    private readonly pool: Pool,
    /** The server and database, with no password. */
    readonly name: string,
  ) {}

  /** The statement must be safe to run twice. With `retried`, an earlier try may have taken effect. */
  async query<Row extends QueryResultRow>(text: string, values?: unknown[]) {
    const deadline = Date.now() + PATIENCE_MS;
    for (let retried = false; ; retried = true) {
      try {
        const { rows, rowCount } = await this.pool.query<Row>(text, values);
        this.answered = true;
        return { rows, count: rowCount ?? 0, retried };
      } catch (cause) {
        const code = codeOf(cause); // the driver gives none when the socket just closes
        if (!this.answered || (code && !PASSING.test(code)) || Date.now() > deadline)
          throw new SwornError("storage", `PostgreSQL at ${this.name} failed: ${messageOf(cause) || code}`, { cause });
        await sleep(250);
      }
    }
  }

  /** Renews a key until it is dropped. The statement is given all of its keys at once. */
  hold(renew: string, key: string): void {
    const held = this.leases.get(renew)?.add(key);
    if (!held) void this.keep(renew, new Set([key]));
  }

  drop(renew: string, key: string): void {
    this.leases.get(renew)?.delete(key);
  }

  private async keep(renew: string, held: Set<string>): Promise<void> {
    this.leases.set(renew, held);
    while (held.size) {
      await sleep(LEASE_SECONDS * 250, undefined, { ref: false });
      await this.query(renew, [[...held]]).catch(() => {}); // the holder's next write reports it
    }
    this.leases.delete(renew);
  }
}

const connected = new Map<string, Promise<Database>>();

/** All the sessions of a process share one pool. An idle pool does not keep the process alive. */
export function connect(url: string): Promise<Database> {
  const database = connected.get(url) ?? open(url);
  connected.set(url, database);
  database.catch(() => connected.delete(url));
  return database;
}

async function open(url: string): Promise<Database> {
  if (!/^postgres(ql)?:\/\//.test(url))
    throw new SwornError("settings", "The PostgreSQL address must look like postgres://USER@HOST:5432/DATABASE.");
  const { Pool } = await withPeers("The PostgreSQL store", ["pg"], () => import("pg"));
  const pool = new Pool({
    connectionString: url,
    max: CONNECTIONS,
    allowExitOnIdle: true,
    // The system's own delay is two hours, and a query to a host that has vanished would wait that long.
    keepAlive: true,
    keepAliveInitialDelayMillis: 10_000,
    connectionTimeoutMillis: 10_000,
    application_name: "sworn",
    onConnect: (client) => client.query(SESSION),
  });
  pool.on("error", () => {}); // an idle connection broke, and the pool has dropped it
  const database = new Database(pool, url.replace(/^.*?\/\/(.*@)?/, "").replace(/\?.*/, ""));
  await migrate(database);
  return database;
}

// Declared here and not in index.ts, whose types must not need the optional `pg`.
declare module "../../plugin/parts.ts" {
  interface Seams {
    /** There when sessions are kept in PostgreSQL. */
    database: Database;
  }
}
