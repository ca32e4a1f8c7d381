// What all work that outlives its call needs: to tell a lane how it ended, and to be waited for.
import { type AsOf, type Message, messageOf } from "../core/index.ts";
import type { Lane } from "./session.ts";

/**
 * Records news for a lane at once, so it shares a commit with what the caller appends beside it. The text must be masked.
 * A lane at rest is woken only if a user is there to see the turn. Otherwise it reads the news when it next runs.
 */
export function tell(lane: Lane, news: Pick<Message, "text" | "asOf"> & { from: string }, labels: string[]): void {
  const { session, state, signal } = lane;
  const atRest = !state.turn && !state.inbox.length;
  if (signal.aborted || (atRest && (lane.parent || !session.interactive))) {
    lane.append({ kind: "note", body: news, labels });
    return;
  }
  lane.append({ kind: "message", body: { ...news, mode: "steer" }, labels });
  if (atRest) lane.resume().catch((error) => session.notice(messageOf(error)));
}

/** Runs `work`. If the signal is aborted before that ends, or already was, `cancel` is called. */
export async function cancellable<T>(signal: AbortSignal | undefined, cancel: () => unknown, work: () => Promise<T>) {
  // A cancel that fails has made the work fail too, which reports it.
  const listener = () => void Promise.resolve(cancel()).catch(() => {});
  const working = work();
  if (signal?.aborted) listener();
  else signal?.addEventListener("abort", listener);
  return working.finally(() => signal?.removeEventListener("abort", listener));
}

/** Waits for `work`, but not past a cancel, a message that steers the lane, or the time. */
export async function waitFor(work: Promise<unknown>, lane: Lane, seconds?: number): Promise<void> {
  const { signal, session } = lane;
  const isWanted = () => signal.aborted || lane.state.inbox.some(({ mode }) => mode === "steer");
  if (isWanted()) return;
  let done = () => {};
  const interrupted = new Promise<void>((resolve) => {
    done = resolve;
  });
  const timer = seconds === undefined ? undefined : setTimeout(done, seconds * 1000);
  const unwatch = session.watch(({ type }) => type === "event" && isWanted() && done());
  await cancellable(signal, done, () => Promise.race([work, interrupted])).finally(() => {
    clearTimeout(timer);
    unwatch();
  });
}

/** A lane, then its parent, and so on up to the user's. */
export const ancestry = (lane: Lane): Lane[] => [lane, ...(lane.parent ? ancestry(lane.parent) : [])];

/** Each source once, so that a long piece of work does not make a long report. */
export const distinct = (stamps: AsOf[]): AsOf[] => [
  ...new Map(
    stamps.map(({ source, version, date }) => [`${source} ${version} ${date}`, { source, version, date }]),
  ).values(),
];
