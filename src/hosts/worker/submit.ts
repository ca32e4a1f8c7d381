// A batch on Temporal: one workflow for each chain of tasks. It goes on if this process dies, and the next run finds it.
import { once } from "node:events";
import { setTimeout as sleep } from "node:timers/promises";
import { messageOf, revealed, SwornError } from "../../plugin/index.ts";
import type { Database } from "../../plugins/postgres/database.ts";
import type { Limits } from "../batch/allowance.ts";
import type { BatchFlags } from "../batch/main.ts";
import { type Crew, eachOf, type Run } from "../batch/pool.ts";
import type { Outcome } from "../batch/result.ts";
import { shortHash } from "../batch/tasks.ts";
import { Board, type OpenQuestion } from "./board.ts";
import { dial, placeOf, requireDatabase, withTemporal } from "./temporal.ts";
import type { swornTasks } from "./workflow.ts";

const HEARTBEAT_SECONDS = 30;
const CALLS_AT_ONCE = 16;
const COLLECT_EVERY_MS = 500;
/** A cancellation needs a worker to carry it out, and there may be none. */
const WAIT_FOR_CANCEL_MS = 15_000;

export async function joinFleet(flags: BatchFlags, database: Database | undefined) {
  const temporal = await withTemporal(() => import("@temporalio/client"));
  const board = new Board(requireDatabase(database));
  const { namespace, taskQueue } = placeOf(flags);
  const connection = await dial(flags, (options) => temporal.Connection.connect(options));
  const { workflow } = new temporal.Client({ connection, namespace });

  /** Outlasts a restart of the server. */
  async function patiently<T>(run: Run, call: () => Promise<T>): Promise<T | undefined> {
    for (;;) {
      try {
        return await call();
      } catch (error) {
        // A workflow that was cancelled, ended or forgotten needs no more waiting for.
        if (error instanceof temporal.WorkflowFailedError || error instanceof temporal.WorkflowNotFoundError) return;
        const { cause } = error as Error;
        if (!temporal.isGrpcServiceError(cause) || !(cause.code === 4 || temporal.isRetryableError(cause)))
          throw new SwornError("unavailable", `Temporal at ${flags.temporal} refused: ${messageOf(cause ?? error)}`);
        if (run.signal.aborted) return;
        await sleep(1000);
      }
    }
  }

  /** Resolves, once the chains have ended, to those whose workflow an earlier run had started. */
  async function dispatch(run: Run, chains: Run["chains"]): Promise<Run["chains"]> {
    const { batch, signal } = run;
    const inherited: Run["chains"] = new Map();
    const idOf = (chain: string) => `sworn-${batch}-${shortHash(chain)}`;
    await eachOf(chains, CALLS_AT_ONCE, async ([name, chain]) => {
      const [first] = chain;
      if (!first || signal.aborted) return;
      await patiently(run, () =>
        workflow
          .start<typeof swornTasks>("swornTasks", {
            taskQueue,
            workflowId: idOf(name),
            args: [{ session: first.session, heartbeatSeconds: flags.heartbeat ?? HEARTBEAT_SECONDS }],
          })
          .catch((error) => {
            if (!(error instanceof temporal.WorkflowExecutionAlreadyStartedError)) throw error;
            inherited.set(name, chain);
          }),
      );
    });
    const handles = [...chains.keys()].map((name) => workflow.getHandle(idOf(name)));
    const ended = eachOf(handles, CALLS_AT_ONCE, (handle) => patiently(run, () => handle.result()));
    await Promise.race([ended, signal.aborted || once(signal, "abort")]);
    if (!signal.aborted) return inherited;
    run.say("Cancelling the tasks on the workers.");
    await eachOf(handles, CALLS_AT_ONCE, (handle) => patiently(run, () => handle.cancel()));
    await Promise.race([ended, sleep(WAIT_FOR_CANCEL_MS)]);
    return new Map();
  }

  function describe(id: string, session: string, { seq, workflow, text, reason }: OpenQuestion): string {
    const input = JSON.stringify({ session, question: seq, allow: true, by: "NAME" });
    const where = `--address ${flags.temporal} --namespace ${namespace} --workflow-id ${workflow}`;
    const asked = revealed([text, reason].filter(Boolean).join("\n"));
    return `${id} asks: ${asked}\nTo answer: temporal workflow signal ${where} --name answer --input '${input}'`;
  }

  async function work(run: Run): Promise<void> {
    const open = new Map([...run.chains.values()].flat().map(({ session, task }) => [session, task.id]));
    const save = (outcome: Outcome) => open.delete(outcome.result.session) && run.save(outcome);
    const told = new Set<string>();
    async function follow(chains: Run["chains"]): Promise<Run["chains"]> {
      const dispatched = dispatch(run, chains);
      for (;;) {
        const inherited = await Promise.race([dispatched, sleep(COLLECT_EVERY_MS)]);
        for (const { session, question } of await board.collect(run.batch, save)) {
          const text = describe(open.get(session) ?? session, session, question);
          if (!told.has(text)) run.say(text);
          told.add(text);
        }
        if (inherited) return inherited;
      }
    }
    await board.post(run.batch, run.chains.values());
    if (open.size) run.say(`Waiting for \`sworn worker\` to take the tasks from the queue ${taskQueue}.`);
    const inherited = await follow(run.chains);
    // An earlier run's workflow may have been cancelled, or be past a task that has since been edited or has failed.
    const left = [...inherited].filter(([, chain]) => chain.some(({ session }) => open.has(session)));
    if (left.length) await follow(new Map(left));
  }

  return async (run: Run, limits: Limits): Promise<Crew> => ({
    ledger: await board.enter(run.batch, { agent: run.settings, ask: flags.ask === true }, limits),
    work: () => work(run),
    keys: () => board.keys(),
  });
}
