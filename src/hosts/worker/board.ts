// What a batch and its workers tell each other through PostgreSQL: tasks, questions, outcomes and keys.
import { hostname } from "node:os";
import { type BlobRef, primitives, type Question, readBlob, type Settings } from "../../plugin/index.ts";
import { Shelf } from "../../plugins/postgres/blobs.ts";
import type { Database } from "../../plugins/postgres/database.ts";
import type { Limits } from "../batch/allowance.ts";
import { isFinal, type Outcome, type TaskResult } from "../batch/result.ts";
import type { Job, Task } from "../batch/tasks.ts";
import { type LimitsRow, ledgerIn } from "./ledger.ts";

const TASKS_A_STATEMENT = 200;

export interface BatchSettings {
  agent: Settings;
  /** Questions wait for a signal. */
  ask: boolean;
}

export type OpenQuestion = Question & { seq: number; workflow: string };

interface Assignment extends LimitsRow {
  batch: string;
  settings: BatchSettings;
  task: Task;
  next: string | null;
  attempts: number;
  ended: boolean;
}

interface News {
  session: string;
  question: OpenQuestion | null;
  result: TaskResult | null;
  outputs: { patch: BlobRef; bundle: BlobRef } | null;
}

export class Board {
  constructor(private readonly database: Database) {}

  // The batch's side

  /** A limit that is not given stays as the last run had it. */
  async enter(batch: string, settings: BatchSettings, { ceiling, rate }: Limits) {
    const upsert = `insert into sworn_batches as b (id, settings, ceiling, rate) values ($1, $2, $3, $4) on conflict (id)
      do update set settings = $2, ceiling = coalesce($3, b.ceiling), rate = coalesce($4, b.rate) returning ceiling, rate`;
    const { rows } = await this.database.query<LimitsRow>(upsert, [batch, settings, ceiling, rate]);
    return ledgerIn(this.database, batch, rows[0] as LimitsRow);
  }

  /**
   * A task that is posted again loses its result, unless that is final and has not been collected. One that an earlier
   * run left waiting and that is not posted again gets an empty result, so that no worker begins it.
   */
  async post(batch: string, chains: Iterable<Job[]>): Promise<void> {
    const rows = [...chains].flatMap((chain) => chain.map((job, at) => ({ ...job, next: chain[at + 1]?.session })));
    const withdraw = `update sworn_tasks set result = 'null', final = false, collected = true, question = null
      where batch = $1 and result is null and session not in (select unnest($2::text[]))`;
    await this.database.query(withdraw, [batch, rows.map(({ session }) => session)]);
    const upsert = `insert into sworn_tasks as t (batch, session, task, next)
      select $1, * from unnest($2::text[], $3::json[], $4::text[]) on conflict (session)
      do update set task = excluded.task, next = excluded.next, collected = false,
        result = case when t.final and not t.collected then t.result end`;
    for (let at = 0; at < rows.length; at += TASKS_A_STATEMENT) {
      const part = rows.slice(at, at + TASKS_A_STATEMENT);
      const columns = (["session", "task", "next"] as const).map((name) => part.map((row) => row[name]));
      await this.database.query(upsert, [batch, ...columns]);
    }
  }

  /** Hands over each new outcome, whose patch and bundle then leave the database, and gives the open questions. */
  async collect(batch: string, save: (outcome: Outcome) => void) {
    const select = `select session, question, result, outputs from sworn_tasks
      where batch = $1 and not collected and (result is not null or question is not null)`;
    const { rows } = await this.database.query<News>(select, [batch]);
    for (const { session, result, outputs } of rows) {
      if (!result) continue;
      const read = (ref: BlobRef) => readBlob(primitives, this.shelf(session), ref);
      save({
        result,
        outputs: outputs ? { patch: await read(outputs.patch), bundle: await read(outputs.bundle) } : undefined,
      });
      const done = `with gone as (delete from sworn_blobs where session = 'outputs/' || $1)
        update sworn_tasks set collected = true, outputs = null where session = $1`;
      await this.database.query(done, [session]);
    }
    return rows.flatMap(({ session, question, result }) => (question && !result ? { session, question } : []));
  }

  async keys(): Promise<string[]> {
    const { rows } = await this.database.query<{ key: string }>("select key from sworn_workers order by joined");
    return rows.map(({ key }) => key);
  }

  // The worker's side

  async enrol(key: string): Promise<void> {
    await this.database.query("insert into sworn_workers values ($1, $2) on conflict do nothing", [key, hostname()]);
  }

  /** From here on, no earlier attempt can give the task's result. */
  async begin(session: string) {
    const update = `update sworn_tasks t set attempts = attempts + 1, question = null from sworn_batches b
      where session = $1 and b.id = batch returning batch, settings, ceiling, rate, task, next, attempts, result is not null as ended`;
    const [row] = (await this.database.query<Assignment>(update, [session])).rows;
    return row && { ...row, ledger: ledgerIn(this.database, row.batch, row) };
  }

  async show(session: string, attempt: number, question: OpenQuestion | undefined): Promise<void> {
    const update = "update sworn_tasks set question = $3 where session = $1 and attempts = $2";
    await this.database.query(update, [session, attempt, question]);
  }

  /** Resolves to whether the task now has a result. */
  async finish(attempt: number, { result, outputs }: Outcome): Promise<boolean> {
    const { session, reason } = result;
    const shelf = this.shelf(session);
    const refs = outputs && { patch: await shelf.put(outputs.patch), bundle: await shelf.put(outputs.bundle) };
    const update = `update sworn_tasks set result = $3, outputs = $4, final = $5, question = null
      where session = $1 and attempts = $2 and result is null`;
    if ((await this.database.query(update, [session, attempt, result, refs, isFinal(reason)])).count) return true;
    const ended = "select from sworn_tasks where session = $1 and result is not null";
    return (await this.database.query(ended, [session])).count > 0;
  }

  private shelf(session: string): Shelf {
    return new Shelf(this.database, `outputs/${session}`);
  }
}
