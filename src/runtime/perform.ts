// Performs the step that `next` chose.
import type { End } from "../core/events.ts";
import type { Step } from "../core/next.ts";
import { runCalls } from "./calls.ts";
import { untilDeadline } from "./deadline.ts";
import { exchange } from "./exchange.ts";
import type { LiveLane } from "./lane.ts";

/** Returns an end if the turn is over. */
export async function perform(lane: LiveLane, step: Exclude<Step, { do: "wait" }>): Promise<End | undefined> {
  switch (step.do) {
    case "admit":
      return void lane.append({ kind: "admit", body: { messages: step.messages } });
    case "mask":
      return void lane.append({ kind: "mask", body: step.mask });
    case "call":
      return void (await runCalls(lane));
    case "request":
      return request(lane, step);
    case "shrink":
      return shrink(lane);
    case "end":
      return step.reason === "done" ? finish(lane) : { reason: step.reason, message: step.message };
  }
}

async function request(lane: LiveLane, { delayMs, note }: Step & { do: "request" }): Promise<End | undefined> {
  if (delayMs) {
    // Jitter keeps sessions that failed together from coming back together. It never shortens a Retry-After.
    const wait = delayMs * (1 + Math.random() / 10);
    lane.session.notice(`${lane.state.turn?.failure?.message} Trying again in ${(wait / 1000).toFixed(1)} s.`);
    await lane.until((done) => {
      const timer = setTimeout(done, wait);
      return () => clearTimeout(timer);
    });
    if (lane.signal.aborted) return undefined;
  }
  if (note) lane.append({ kind: "note", body: { from: "loop", text: note } });
  await lane.prepare();
  for (const hook of lane.session.mounts.hooks("beforeStep")) {
    const end = await untilDeadline(hook.run(lane), lane.signal, undefined);
    if (end || lane.signal.aborted) return end;
  }
  const outcome = await exchange(lane);
  return outcome.kind === "refused" ? outcome.body : undefined;
}

async function shrink(lane: LiveLane): Promise<End | undefined> {
  const cause = lane.state.turn?.failure?.message;
  const before = await lane.measure();
  await lane.session.mounts.find("compactor")?.shrink(lane);
  if (lane.signal.aborted || (await lane.measure()).bytes < before.bytes) return undefined;
  return { reason: "failed", message: `${cause} Nothing more can be left out. Choose a model with a larger window.` };
}

async function finish(lane: LiveLane): Promise<End | undefined> {
  for (const hook of lane.session.mounts.hooks("beforeEnd")) {
    const objection = await untilDeadline(hook.run(lane), lane.signal, undefined);
    if (lane.signal.aborted) return undefined;
    if (objection && "feedback" in objection) {
      const body = { from: hook.plugin, text: objection.feedback, needsReply: true };
      return void lane.append({ kind: "note", body });
    }
    if (objection) return objection;
    // A message that came meanwhile belongs to this turn, and is read before the next hook judges the work.
    if (lane.state.inbox.some(({ mode }) => mode === "steer")) return undefined;
  }
  return { reason: "done" };
}
