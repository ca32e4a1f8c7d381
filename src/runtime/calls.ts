// Runs a reply's calls: in a bounded pool, with exclusive calls as barriers, and results in the model's order.

import { parseArguments } from "../core/arguments.ts";
import { codeOf, messageOf } from "../core/errors.ts";
import type { Draft, Json, Result } from "../core/events.ts";
import type { OpenCall } from "../core/lane.ts";
import { type Attempt, execute, type Outcome } from "./execute.ts";
import type { LiveLane } from "./lane.ts";

const POOL_SIZE = 64;

const CUT_OFF =
  "Error: this call was not run, because your reply was cut off. Send it again, in smaller pieces if it is long.";
const NEVER_STARTED =
  "The harness stopped before this call began, so it never started. Run it again if it is still needed.";
const UNKNOWN =
  "The harness stopped while this call was open, so its outcome is unknown: it may or may not have taken effect. " +
  "Check before you repeat it.";

type Planned = { attempt: Attempt } | { outcome: Outcome };

export async function runCalls(lane: LiveLane): Promise<void> {
  const running = new Set<Promise<unknown>>();
  let recorded: Promise<unknown> = Promise.resolve();
  for (const call of [...lane.state.calls]) {
    const planned = await plan(lane, call, "call");
    const tool = "attempt" in planned ? planned.attempt.tool : undefined;
    const exclusive = tool && !(tool.parallel ?? tool.readOnly);
    if (exclusive) await recorded;
    while (running.size >= POOL_SIZE) await Promise.race(running);

    const outcome = perform(lane, planned);
    const slot: Promise<unknown> = outcome.catch(() => {}).then(() => running.delete(slot));
    running.add(slot);
    recorded = Promise.all([outcome, recorded]).then(([done]) => lane.append(draftOf("result", call.id, done)));
    recorded.catch(() => {}); // awaited below, but perhaps only after it has failed
    if (exclusive) await recorded;
  }
  await recorded;
}

/** A call that no reply made. It follows the same rules, and its recorded result stands in for a second run. */
export async function runSubcall(lane: LiveLane, name: string, args: Json, id: string): Promise<Result> {
  const { intent, result } = lane.state.subcalls.get(id) ?? {};
  if (result) return result;
  const call: OpenCall = { id, name, args: JSON.stringify(args), cut: false, intent, interrupted: intent && "crash" };
  const outcome = await perform(lane, await plan(lane, call, "subcall"));
  return lane.append(draftOf("subresult", id, outcome)).body;
}

async function plan(lane: LiveLane, call: OpenCall, kind: Attempt["kind"]): Promise<Planned> {
  if (call.cut) return { outcome: { status: "error", text: CUT_OFF } };
  const unknown: Planned = { outcome: { status: "unknown", text: UNKNOWN } };
  if (call.interrupted && !call.intent?.repeatable) {
    return call.intent || call.interrupted === "torn"
      ? unknown
      : { outcome: { status: "not_started", text: NEVER_STARTED } };
  }
  try {
    const written = parseArguments(call.args);
    const { tool, args } = await lane.toolbox.resolve(call.name, written);
    if (call.interrupted && !tool.repeatable) return unknown;
    return {
      attempt: {
        kind,
        id: call.id,
        tool,
        args,
        written: kind === "call" ? { name: call.name, args: written } : undefined,
      },
    };
  } catch (error) {
    return call.interrupted ? unknown : { outcome: failed(error) };
  }
}

async function perform(lane: LiveLane, planned: Planned): Promise<Outcome> {
  if ("outcome" in planned) return planned.outcome;
  try {
    return await execute(lane, planned.attempt);
  } catch (error) {
    if (codeOf(error) === "storage") throw error;
    return failed(error);
  }
}

const failed = (error: unknown): Outcome => ({ status: "error", text: `Error: ${messageOf(error)}` });

function draftOf<K extends "result" | "subresult">(kind: K, call: string, outcome: Outcome): Draft<K> {
  const { status = "ok", text, images, output, details, asOf, ms, labels } = outcome;
  return { kind, body: { call, status, text, images, output, details, asOf, ms }, labels } as Draft<K>;
}
