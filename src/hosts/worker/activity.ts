// A task as a Temporal activity.
import { setTimeout as sleep } from "node:timers/promises";
import { ApplicationFailure, Context } from "@temporalio/activity";
import { codeOf, isKind, messageOf, oneLine, type Plugin, type Session, type Settings } from "../../plugin/index.ts";
import { shareOf } from "../batch/allowance.ts";
import { failure } from "../batch/result.ts";
import { runTask } from "../batch/runner.ts";
import { warn } from "../cli/output.ts";
import { ENDINGS } from "../view/format.ts";
import type { Board, OpenQuestion } from "./board.ts";
import type { Activities, Signalled } from "./workflow.ts";

/** A task that brings down each worker that takes it must not go round for ever. */
const MOST_ATTEMPTS = 20;

export interface Station {
  board: Board;
  /** The worker's flags. The batch's win over them. */
  settings: Settings;
  plugins: Plugin[];
  /** The setting `trustedKeys`. Without it, every worker that has joined this database is trusted. */
  trusted?: string[];
}

export const activitiesAt = (station: Station): Activities => ({
  async runTask(session) {
    const context = Context.current();
    const beat = setInterval(() => context.heartbeat(), 500); // the SDK decides how many of them are sent
    try {
      return await attempt(station, session, context);
    } catch (error) {
      if (context.cancellationSignal.aborted) return await context.cancelled;
      warn(`Session ${session} will be tried again: ${oneLine(messageOf(error), 400)}`);
      // The message may quote content, so Temporal gets only its code.
      throw ApplicationFailure.retryable("The worker's log has the cause.", codeOf(error) ?? "failed");
    } finally {
      clearInterval(beat);
    }
  },
});

async function attempt({ board, settings, plugins, trusted }: Station, session: string, context: Context) {
  const assigned = await board.begin(session);
  if (!assigned) throw new Error("its task is not in this database. Give each database its own --queue");
  const { task, next, attempts, ledger } = assigned;
  if (assigned.ended) return next;
  const job = { task, session };
  const outcome =
    context.info.attempt > MOST_ATTEMPTS
      ? failure(job, `It was given up after ${MOST_ATTEMPTS} attempts. The workers' logs have the causes.`)
      : await runTask(job, {
          settings: {
            ...settings,
            ...assigned.settings.agent,
            snapshots: "step",
            trustedKeys: trusted ?? (await board.keys()),
          },
          plugins: [...plugins, shareOf(ledger)],
          interactive: assigned.settings.ask,
          again: attempts > 1,
          signal: context.cancellationSignal,
          onNotice: (text) => warn(`${oneLine(task.id)}: ${text}`),
          onOpen: (open) => attend(open, context, (question) => board.show(session, attempts, question)),
        });
  if (!(await board.finish(attempts, outcome))) throw new Error("another attempt began meanwhile");
  warn(`${oneLine(task.id)}: ${ENDINGS[outcome.result.reason]} (session ${session})`);
  return next;
}

/** Answers the session's questions, the oldest first, from the workflow's signals. */
function attend(session: Session, context: Context, show: (question?: OpenQuestion) => Promise<void>): void {
  const workflow = context.info.workflowExecution?.workflowId as string;
  const signal = context.cancellationSignal;
  let queue = Promise.resolve();

  async function relay(question: OpenQuestion): Promise<void> {
    const { seq } = question;
    await show(question);
    while (session.state.questions.has(seq)) {
      const handle = context.client.workflow.getHandle(workflow);
      const given = await handle.query<Signalled | null, [string, number]>("answer", session.id, seq).catch(() => null);
      const text = typeof given?.text === "string" ? given.text : undefined;
      if (given) await session.answer(seq, { allow: given.allow, by: `temporal:${given.by ?? "signal"}`, text });
      else await sleep(1000, undefined, { signal });
    }
    await show();
  }

  session.watch((update) => {
    if (!session.interactive || update.type !== "event" || !isKind(update.event, "question")) return;
    const { seq, body } = update.event;
    // A question that cannot be relayed would wait for ever.
    queue = queue.then(() => relay({ ...body, seq, workflow })).catch(() => session.close().catch(() => {}));
  });
}
