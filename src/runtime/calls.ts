// Runs a reply's calls: in a bounded pool, with exclusive calls as barriers, and results in the model's order.

import { parseArguments } from "../core/arguments.ts";
import { codeOf, messageOf } from "../core/errors.ts";
import type { Json, Result } from "../core/events.ts";
import type { OpenCall } from "../core/lane.ts";
import { isName } from "../proof/lines.ts";
import { untilDeadline } from "./deadline.ts";
import { type Attempt, CANCELLED, execute, type Outcome } from "./execute.ts";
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
    recorded = Promise.all([outcome, recorded]).then(([done]) => record(lane, "result", call.id, done));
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
  return record(lane, "subresult", id, outcome);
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
    const found = await untilDeadline(lane.toolbox.resolve(call.name, written), lane.signal, undefined);
    if (!found) return call.interrupted ? unknown : { outcome: CANCELLED };
    const { tool, args } = found;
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
    return call.interrupted ? unknown : { outcome: await failed(lane, error) };
  }
}

async function perform(lane: LiveLane, planned: Planned): Promise<Outcome> {
  if ("outcome" in planned) return planned.outcome;
  try {
    return await execute(lane, planned.attempt);
  } catch (error) {
    if (codeOf(error) === "storage") throw error;
    return failed(lane, error);
  }
}

const failed = async ({ session }: LiveLane, error: unknown): Promise<Outcome> => ({
  status: "error",
  text: await session.mask(`Error: ${messageOf(error)}`),
});

/** An outcome that the record refuses, as for its size, must not cost the other calls their results. */
function record(lane: LiveLane, kind: "result" | "subresult", call: string, outcome: Outcome): Result {
  const { status = "ok", text, images, output, details, asOf, ms, labels } = outcome;
  try {
    return lane.append({ kind, body: { call, status, text, images, output, details, asOf, ms }, labels }).body;
  } catch (error) {
    const lost = `Error: the call ended (${status}), but its result cannot be recorded. ${messageOf(error)}`;
    return lane.append({ kind, body: { call, status: "error", text: lost }, labels: labels?.filter(isName) }).body;
  }
}
