// `sworn batch`: checks everything, runs what is left here or on the workers, and writes the outputs.
import { setMaxListeners } from "node:events";
import { existsSync } from "node:fs";
import { basename, join, resolve } from "node:path";
import { listed } from "../../plugin/changes.ts";
import { oneLine, parseDollars, SwornError } from "../../plugin/index.ts";
import { postgresStore } from "../../plugins/postgres/index.ts";
import { Agent } from "../../sdk/agent.ts";
import { type AgentFlags, settingsFrom } from "../cli/flags.ts";
import { print, warn } from "../cli/output.ts";
import { onInterrupt } from "../cli/signals.ts";
import type { FleetFlags } from "../worker/flags.ts";
import { type Limits, requirePrice } from "./allowance.ts";
import { FileLedger } from "./file-ledger.ts";
import { OutputFolder } from "./folder.ts";
import { crewHere, type Run } from "./pool.ts";
import { Progress } from "./progress.ts";
import { costIn, renderReport, tally } from "./report.ts";
import { isFinal } from "./result.ts";
import { chainsOf, jobOf, readTasks, type Task } from "./tasks.ts";

export interface BatchFlags extends AgentFlags, FleetFlags {
  out?: string;
  rate?: number;
  ask?: boolean;
  heartbeat?: number;
}

export async function runBatch(file: string, flags: BatchFlags): Promise<void> {
  checkFlags(flags);
  const path = resolve(flags.cd ?? ".", file);
  const tasks = readTasks(path);
  const { budget, ...settings } = await settingsFrom(flags);
  const limits = { ceiling: budget === undefined ? undefined : parseDollars(String(budget)), rate: flags.rate };
  const plugins = flags.postgres ? [postgresStore(flags.postgres)] : [];
  const agent = new Agent(settings, { cwd: flags.cd, plugins });
  const { database, key } = await agent.withSeams(async (seams) => ({
    database: seams.find("database"),
    key: seams.use("signer").key,
  }));
  const fleet = flags.temporal ? await (await import("../worker/submit.ts")).joinFleet(flags, database) : undefined;
  if (!fleet) await checkModels(tasks, limits, (cwd, model) => new Agent({ ...settings, ...model }, { cwd, plugins }));

  const out = resolve(flags.cd ?? ".", flags.out ?? `${path.replace(/\.(jsonl?|ndjson)$/i, "")}.out`);
  const folder = new OutputFolder(out, { temporal: fleet !== undefined, database: database?.name });
  const { batch } = folder;
  const jobs = tasks.map((task) => jobOf(batch, task));
  const standing = jobs.flatMap((job) => folder.resultOf(job) ?? []).filter(({ reason }) => isFinal(reason));
  const finished = new Set(standing.map(({ session }) => session));
  const chains = chainsOf(jobs);
  for (const [name, chain] of chains) {
    const left = chain.filter(({ session }) => !finished.has(session));
    if (left.length) chains.set(name, left);
    else chains.delete(name);
  }

  const stopping = new AbortController();
  setMaxListeners(0, stopping.signal);
  onInterrupt(() => stopping.abort());
  const progress = new Progress(tasks.length, standing);
  const run: Run = {
    batch,
    chains,
    settings,
    signal: stopping.signal,
    save: (outcome) => progress.add(folder.save(outcome)),
    say: (text) => progress.say(text),
  };
  const here = { plugins, key, concurrency: flags.concurrency };
  const crew = await (fleet?.(run, limits) ?? crewHere(run, await openLedger(folder, agent.paths.data, limits), here));
  const { ledger } = crew;
  const refresh = async () => {
    progress.spent = await ledger.spent();
    progress.draw();
  };
  await refresh();
  const timer = setInterval(() => refresh().catch(() => {}), 500); // the work itself reports a ledger that is away
  try {
    await crew.work();
  } finally {
    clearInterval(timer);
    progress.clear();
  }

  const summary = {
    name: basename(path),
    total: tasks.length,
    results: folder.finish(jobs),
    spent: await ledger.spent(),
    ceiling: ledger.limits.ceiling,
  };
  folder.write("trust.json", `${JSON.stringify({ keys: await crew.keys() }, null, 2)}\n`);
  folder.write("report.html", await renderReport(summary));
  const { done, failed, waiting } = tally(summary);
  print(`${done} done, ${failed} failed, ${waiting ? `${waiting} not ended, ` : ""}${costIn(summary)}`);
  print(`Report: ${join(out, "report.html")}`);
  const partial = summary.results.flatMap(({ id, withheld }) => (withheld ? oneLine(id) : []));
  if (partial.length)
    warn(`Files with a secret or a label are withheld from the patch of ${listed(partial)}. See the report.`);
  const open = waiting + summary.results.filter(({ reason }) => !isFinal(reason)).length;
  if (open) warn(`To go on with the ${open} that did not finish, run this again.`);
  process.exitCode = done === tasks.length && !partial.length ? 0 : stopping.signal.aborted ? 130 : 1;
}

/** Without its ledger, a batch would forget its ceiling and what it has spent. */
function openLedger({ batch, path, results }: OutputFolder, data: string, limits: Limits): Promise<FileLedger> {
  const ledger = join(data, "batches", `${batch}.jsonl`);
  if (!results.size || existsSync(ledger)) return FileLedger.open(ledger, limits);
  const remedy = "Go on as the user and on the machine that began it, or name another --out to start afresh.";
  throw new SwornError("usage", `The batch in ${path} has begun, and its ledger ${ledger} is missing. ${remedy}`);
}

function checkFlags(flags: BatchFlags): void {
  if (flags.temporal && flags.concurrency)
    warn("With --temporal, each worker's own --concurrency says how many tasks run at once.");
  const stray = (["ask", "heartbeat", "namespace", "queue"] as const).find((name) => flags[name]);
  if (stray && !flags.temporal) throw new SwornError("usage", `--${stray} needs --temporal.`);
}

/** A missing key or price is told once, before any task has begun. */
async function checkModels(tasks: Task[], limits: Limits, agentIn: (cwd?: string, model?: { model: string }) => Agent) {
  const examples = new Map(tasks.map((task) => [`${task.model} ${task.budget === undefined}`, task]));
  for (const { cwd, model, budget } of examples.values()) {
    const agent = agentIn(cwd, model ? { model } : undefined);
    const route = await agent.withSeams((seams) => seams.use("model").route(undefined, undefined));
    requirePrice(budget === undefined ? limits : { ceiling: 0n }, route);
  }
}
