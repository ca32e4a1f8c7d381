// A tool's `display` is code of the process that runs the session, so what it gives travels with the result.
import { isKind, type Session, type Update } from "../../plugin/index.ts";
import { calledBy } from "../view/blocks.ts";
import type { LiveUpdate } from "../view/live.ts";

export function withDisplay({ state, tools }: Session, update: Update): LiveUpdate {
  // A refusal or an error is shown as the model got it.
  if (update.type !== "event" || !isKind(update.event, "result") || update.event.body.status !== "ok") return update;
  const displaying = tools.flatMap((entry) => ("display" in entry ? entry : []));
  if (!displaying.length) return update;
  const result = update.event.body;
  const [seq = -1, index = -1] = result.call.split(".").map(Number);
  const reply = state.events[seq];
  const part = isKind(reply, "reply") ? reply.body.parts[index] : undefined;
  const called = part?.type === "call" ? calledBy(part).tool : undefined;
  try {
    const display = displaying.find(({ name }) => name === called)?.display?.(result);
    return typeof display === "string" ? { ...update, display } : update;
  } catch {
    return update; // the result's own text is shown, so a plugin's fault hides nothing
  }
}
