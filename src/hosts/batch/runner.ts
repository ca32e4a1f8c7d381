// One task, from wherever it stopped to its result, patch and bundle. The local pool and the Temporal activity both run this.
import { setTimeout as sleep } from "node:timers/promises";
import { cancellable } from "../../plugin/background.ts";
import { listed, summaryLines } from "../../plugin/changes.ts";
import * as api from "../../plugin/index.ts";
import { rebuild } from "../../plugin/restore.ts";
import { Agent, type AgentParts } from "../../sdk/agent.ts";
import { checkOut, discardCheckouts, newCheckout, watchFiles } from "./checkout.ts";
import { originOf } from "./origin.ts";
import { outcomeFor } from "./outcome.ts";
import { failure, isFinal, type Outcome } from "./result.ts";
import type { Job } from "./tasks.ts";

/** Longer than a dead writer's lease. */
const WAIT_FOR_LOCK_MS = 30_000;

export interface Attempt extends Pick<AgentParts, "plugins" | "interactive"> {
  settings: api.Settings;
  /** Whether an earlier attempt may have left a session. */
  again: boolean;
  signal: AbortSignal;
  onNotice(text: string): void;
  /** Called before the session does any work. */
  onOpen?(session: api.Session): void;
}

/** Throws if it was cancelled, or if the store failed or was taken over. Any other failure is an outcome. */
export async function runTask(job: Job, attempt: Attempt): Promise<Outcome> {
  const { task } = job;
  const paths = api.pathsFrom(process.env);
  const cwd = task.cwd ?? newCheckout(paths, job.session);
  let finished = false;
  try {
    const { check, budget, model } = task;
    // A checkout does not outlive its attempt, so the record must hold the files at every step.
    const own = Object.entries({ check, budget, model, snapshots: task.repo && "step" });
    const settings = { ...attempt.settings, ...Object.fromEntries(own.filter(([, value]) => value !== undefined)) };
    const agent = new Agent(settings, { cwd, plugins: attempt.plugins, interactive: attempt.interactive });
    const earlier = attempt.again ? await startOf(agent, job.session) : undefined;
    const revision = earlier?.baseCommit ?? (task.revision as string);
    const unseen = watchFiles(cwd, task.repo ? await checkOut(cwd, task.repo, revision, attempt.signal) : []);
    const session = await (earlier ? takeOver(agent, job.session, attempt.signal) : agent.start({ id: job.session }));
    const outcomeOf = outcomeFor(job, session, paths);
    const outcome = await outcomeOf(await work(session, job, attempt), unseen());
    finished = isFinal(outcome.result.reason);
    return outcome;
  } catch (error) {
    if (attempt.signal.aborted || ["storage", "locked"].includes(api.codeOf(error) ?? "")) throw error;
    return failure(job, api.messageOf(error));
  } finally {
    if (task.repo) await discardCheckouts(paths, job.session, finished ? undefined : cwd);
  }
}

async function startOf(agent: Agent, id: string) {
  try {
    const { bytes } = await agent.withSeams((seams) => seams.use("store").read(id));
    return { baseCommit: originOf(bytes)?.baseCommit };
  } catch (error) {
    if (api.codeOf(error) === "not_found") return undefined;
    throw error;
  }
}

async function takeOver(agent: Agent, id: string, signal: AbortSignal): Promise<api.Session> {
  for (const deadline = Date.now() + WAIT_FOR_LOCK_MS; ; await sleep(500, undefined, { signal })) {
    try {
      return await agent.open(id);
    } catch (error) {
      if (api.codeOf(error) !== "locked" || Date.now() > deadline) throw error;
    }
  }
}

async function work(session: api.Session, job: Job, attempt: Attempt): Promise<api.TurnResult> {
  const { signal, onOpen, onNotice } = attempt;
  const summary = () => session.state.byKind["check.summary"]?.at(-1)?.body;
  session.watch((update) => {
    if (update.type !== "notice") return;
    const last = summary(); // the result tells what it does
    if (!last || !update.text.startsWith(summaryLines(last)[0] as string)) onNotice(update.text);
  });
  const close = () => session.close();
  const end = await cancellable(signal, close, async () => {
    signal.throwIfAborted();
    onOpen?.(session);
    return finishTurn(session, job);
  }).finally(close);
  if (end.reason === "cancelled") signal.throwIfAborted();
  return end;
}

async function finishTurn(session: api.Session, { task }: Job): Promise<api.TurnResult> {
  const { main, state } = session;
  if (!state.events.some(({ kind }) => kind === "message")) return session.send(task.prompt);
  const { turn, inbox, ended } = main.state;
  if (!turn && !inbox.length && ended && isFinal(ended.reason)) return ended;
  if (task.repo) {
    const lost = await rebuild(main.workspace, state.events, session.readBlob);
    const text =
      `The work has moved to ${session.cwd}, a new checkout with your recorded file changes. Commits that you made, ` +
      `running processes and ignored files such as installed packages did not come along.` +
      (lost.length ? ` Nor did: ${listed(lost)}.` : "");
    main.append({ kind: "note", body: { from: "batch", text } });
  }
  return (await session.resume()) as api.TurnResult;
}
