// A session's writer holds a lease. Once that has lapsed another may take over, and then the first can add nothing.
import { randomUUID } from "node:crypto";
import { rmSync } from "node:fs";
import { join } from "node:path";
import { type Log, type Store, SwornError } from "../../plugin/index.ts";
import { SessionBlobs, Shelf } from "./blobs.ts";
import { type Database, LEASE_SECONDS } from "./database.ts";

const LEASE_END = `now() + interval '${LEASE_SECONDS} seconds'`;
const RENEW = `update sworn_sessions set held_until = ${LEASE_END}
  where id in (select id from sworn_sessions where writer = any($1) for no key update skip locked)`;
const MOVE = "update sworn_sessions set length = $3::bigint + length($4::bytea), modified = now()";
const ADD = "insert into sworn_commits select id, $3, $4 from moved";
const FIRST = `with moved as (
  insert into sworn_sessions (id, writer, length, project, held_until) values ($1, $2, length($4::bytea), $5, ${LEASE_END})
  on conflict do nothing returning id) ${ADD}`;
const APPEND = `with moved as (${MOVE} where id = $1 and writer = $2 and length = $3 returning id) ${ADD}`;
const REPLACE = `with moved as (${MOVE} where id = $1 and writer = $2 returning id),
  cut as (delete from sworn_commits where session in (select id from moved) and at > 0)
  update sworn_commits set bytes = $4 where session in (select id from moved) and at = 0`;

/** The driver reads a value as one string of hex, and Node's strings end at 512 MB. */
const SLICE = 32 * 2 ** 20;

/** `outputRoot` is where spilled output is kept on this machine while its session is open. */
export function storeIn(database: Database, outputRoot: string): Store {
  async function bytesOf(id: string): Promise<Buffer> {
    const select = `select substring(bytes from start for ${SLICE}) as bytes
      from sworn_commits, generate_series(1, greatest(length(bytes), 1), ${SLICE}) as start
      where session = $1 order by at, start`;
    const { rows } = await database.query<{ bytes: Buffer }>(select, [checked(id)]);
    if (!rows.length) throw new SwornError("not_found", `There is no session ${id} in ${database.name}.`);
    return Buffer.concat(rows.map(({ bytes }) => bytes));
  }

  /** `project` is given for a session that does not exist yet. */
  function logOf(id: string, writer: string, project?: string): Log & { blobs: SessionBlobs } {
    const blobs = new SessionBlobs(database, id, join(outputRoot, checked(id)));
    database.hold(RENEW, writer);
    async function write(statement: string, at: number, bytes: Uint8Array, ...more: unknown[]): Promise<void> {
      const { count, retried } = await database.query(statement, [id, writer, at, bytes, ...more]);
      const isThere = "select from sworn_sessions where id = $1 and writer = $2 and length = $3";
      if (count || (retried && (await database.query(isThere, [id, writer, at + bytes.length])).count)) return;
      throw new SwornError("locked", `session ${id} in ${database.name} was taken over or changed by another writer`);
    }
    return {
      blobs,
      append: (bytes, length) =>
        length === 0 && project !== undefined ? write(FIRST, 0, bytes, project) : write(APPEND, length, bytes),
      replace: (bytes) => write(REPLACE, 0, bytes),
      async close(seal) {
        database.drop(RENEW, writer);
        const release = "update sworn_sessions set writer = null, seal = coalesce($2, seal) where writer = $1";
        // After a takeover on this machine, the folder is the new writer's.
        if ((await database.query(release, [writer, seal])).count)
          rmSync(blobs.outputDir, { recursive: true, force: true });
      },
    };
  }

  return {
    async list(project) {
      const select =
        "select id, modified from sworn_sessions where $1::text is null or project = $1 order by modified desc";
      const { rows } = await database.query<{ id: string; modified: Date }>(select, [project]);
      return rows.map(({ id, modified }) => ({ id, modified: modified.getTime() }));
    },
    read: async (id) => ({
      bytes: await bytesOf(id),
      blobs: new Shelf(database, id),
      location: `${database.name}, session ${id}`,
    }),
    create: async (id, project) => logOf(id, randomUUID(), project),
    async open(id) {
      const writer = randomUUID();
      const take = `update sworn_sessions set writer = $2, held_until = ${LEASE_END}
        where id = $1 and (writer is null or writer = $2 or held_until < now()) returning seal`;
      const [taken] = (await database.query<{ seal: string | null }>(take, [id, writer])).rows;
      const bytes = await bytesOf(id);
      if (!taken) {
        const remedy = `Wait for it to end, or go on in a copy with --fork. One that died lets go in ${LEASE_SECONDS} seconds.`;
        throw new SwornError("locked", `Session ${id} is open in another process. ${remedy}`);
      }
      const log = logOf(id, writer);
      await log.blobs.fetchOutput().catch((error) => log.close().then(() => Promise.reject(error)));
      return { log, bytes, seal: taken.seal ?? undefined };
    },
  };
}

function checked(id: string): string {
  if (/^[\w-]{1,128}$/.test(id)) return id;
  throw new SwornError("usage", `"${id}" is not a session id.`);
}
