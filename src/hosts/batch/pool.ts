// A batch in this process.
import { messageOf, type Plugin, type Settings } from "../../plugin/index.ts";
import { CONCURRENCY } from "../worker/flags.ts";
import { type BatchLedger, shareOf } from "./allowance.ts";
import type { FileLedger } from "./file-ledger.ts";
import { failure, type Outcome } from "./result.ts";
import { runTask } from "./runner.ts";
import type { Job } from "./tasks.ts";

/** What is left of a batch, and where its outcomes go. */
export interface Run {
  batch: string;
  chains: Map<string, Job[]>;
  settings: Settings;
  signal: AbortSignal;
  save(outcome: Outcome): void;
  say(text: string): void;
}

/** Those who do a run's tasks: this process, or the workers. */
export interface Crew {
  ledger: BatchLedger;
  work(): Promise<void>;
  /** The keys that sign its sessions. */
  keys(): Promise<string[]>;
}

/** Calls `job` for each item, `width` at a time. After a failure no more begin, and those under way are waited for. */
export async function eachOf<T>(items: Iterable<T>, width: number, job: (item: T) => Promise<unknown>): Promise<void> {
  const all = [...items];
  const queue = all.values();
  const failures: unknown[] = [];
  const lanes = all.slice(0, width).map(async () => {
    for (const item of queue) if (!failures.length) await job(item).catch((error) => failures.push(error));
  });
  await Promise.all(lanes);
  if (failures.length) throw failures[0];
}

type Here = { plugins: Plugin[]; key: string; concurrency?: number };

export function crewHere(run: Run, ledger: FileLedger, { plugins, key, concurrency = CONCURRENCY }: Here): Crew {
  const { settings, signal } = run;
  // Every task would give the same notice, such as that the sandbox is a weak one.
  const said = new Set<string>();
  async function runChain(chain: Job[]): Promise<void> {
    for (const job of chain) {
      if (signal.aborted) return;
      const outcome = await runTask(job, {
        settings,
        signal,
        plugins: [...plugins, shareOf(ledger)],
        again: await ledger.begin(job.session),
        onNotice(text) {
          if (!said.has(text)) run.say(`${job.task.id}: ${text}`);
          said.add(text);
        },
      }).catch((error) => (signal.aborted ? undefined : failure(job, messageOf(error))));
      if (outcome) run.save(outcome);
    }
  }
  return { ledger, work: () => eachOf(run.chains.values(), concurrency, runChain), keys: async () => [key] };
}
