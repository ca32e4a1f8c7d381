// Fires schedules. A run's session id is on disk before the session starts, so a runner that finds a run with no
// outcome goes on with that session by the rules of recovery, and never starts a second.
import { closeSync, openSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { cancellable } from "../../plugin/background.ts";
import { makeFolder } from "../../plugin/disk.ts";
import { codeOf, type End, messageOf, type Session, type Settings, SwornError } from "../../plugin/index.ts";
import { tryLock } from "../../plugin/lock.ts";
import { exactDollars } from "./budget.ts";
import { excess } from "./limits.ts";
import { dueAt, type Progress, type Schedule, type Schedules } from "./store.ts";

const LOOK_EVERY_MS = 1000;
const AT_ONCE = 8;

export interface RunnerOptions {
  agentFor(
    settings: Settings,
    cwd: string,
  ): { start(options: { id: string }): Promise<Session>; open(id: string): Promise<Session> };
  log(line: string): void;
  signal: AbortSignal;
  /** Runs what is due now, and returns. */
  once?: boolean;
}

/** Resolves to whether every run ended as done. */
export async function runSchedules(store: Schedules, options: RunnerOptions): Promise<boolean> {
  const { signal, log, once } = options;
  makeFolder(store.folder);
  const lock = openSync(join(store.folder, "runner.lock"), "a", 0o600);
  const running = new Map<string, Promise<void>>();
  const broken = new Set<string>();
  let allDone = true;

  async function consider(id: string): Promise<void> {
    const { schedule, progress } = store.get(id) ?? {};
    if (!schedule || !progress) return;
    const isOpen = progress.last && !progress.last.outcome;
    if (!isOpen && (dueAt(schedule, progress) ?? Infinity) > Date.now()) return;
    const runs = progress.runs + Number(!isOpen);
    const last = { at: Date.now(), session: `${id}-${String(runs).padStart(6, "0")}` };
    await store.note(id, { ...progress, runs, last });
    log(`${id}: ${isOpen ? "going on with" : "starting"} session ${last.session}`);
    const { reason, message, spent } = await fire(schedule, progress, last.session, options);
    const outcome = message ? `${reason}: ${message}` : reason;
    log(`${id}: ${outcome}`);
    allDone &&= reason === "done";
    // A run that was stopped with its runner stays open for the next.
    if ((reason === "cancelled" && signal.aborted) || !store.ids().includes(id)) return;
    const spentOut = reason === "budget" && schedule.budget !== undefined;
    await store.note(id, { runs, spent: String(BigInt(progress.spent) + spent), last: { ...last, outcome }, spentOut });
  }

  try {
    if (!tryLock(lock)) throw new SwornError("locked", "Another `sworn schedule run` is running. One is enough.");
    do {
      for (const id of store.ids().filter((each) => !running.has(each) && !broken.has(each))) {
        while (running.size >= AT_ONCE) await Promise.race(running.values());
        if (signal.aborted) break;
        const failed = (error: unknown) => {
          broken.add(id);
          log(`${id}: ${messageOf(error)}`);
        };
        running.set(
          id,
          consider(id)
            .catch(failed)
            .finally(() => running.delete(id)),
        );
      }
      if (!once) await sleep(LOOK_EVERY_MS, undefined, { signal }).catch(() => {});
    } while (!once && !signal.aborted);
    await Promise.all(running.values());
    return allDone && !broken.size;
  } finally {
    closeSync(lock);
  }
}

async function fire(
  schedule: Schedule,
  progress: Progress,
  id: string,
  { agentFor, signal }: RunnerOptions,
): Promise<End & { spent: bigint }> {
  const left = schedule.budget === undefined ? undefined : BigInt(schedule.budget) - BigInt(progress.spent);
  if (left !== undefined && left <= 0n) return { reason: "budget", spent: 0n };
  const budget = left && exactDollars(left);
  const failed = (error: unknown): End => ({ reason: "failed", message: messageOf(error) });
  const wasStarted = progress.last?.session === id;
  let session: Session;
  try {
    const agent = agentFor({ ...schedule.settings, ...(budget ? { budget } : {}) }, schedule.cwd);
    const unborn = (error: unknown) => (codeOf(error) === "not_found" ? undefined : Promise.reject(error));
    session = (wasStarted && (await agent.open(id).catch(unborn))) || (await agent.start({ id }));
  } catch (error) {
    // What an earlier start spent is unknown until its session can be opened.
    if (wasStarted) throw error;
    return { ...failed(error), spent: 0n };
  }
  const close = () => session.close();
  const run = async (): Promise<End> => (signal.aborted ? { reason: "cancelled" } : work(session, schedule));
  const { reason, message } = await cancellable(signal, close, run).catch(failed).finally(close);
  return { reason, message, spent: session.state.ledger.spent };
}

async function work(session: Session, schedule: Schedule): Promise<End> {
  const cause = excess(session, schedule);
  if (cause) return { reason: "blocked", message: `It was not run, since ${cause}. Schedule it again to accept that.` };
  const { turn, inbox, ended } = session.main.state;
  if (!turn && !inbox.length && !ended) return session.send(schedule.prompt, { labels: schedule.labels });
  if (!turn && ended && ended.reason !== "cancelled") return ended;
  return (await session.resume()) ?? { reason: "done" };
}
