import * as z from "zod/mini";
import { distinct } from "../../plugin/background.ts";
import { type Lane, primitives, SwornError, type ToolContext, type ToolOutput, tool } from "../../plugin/index.ts";
import { Capture } from "../../plugin/output.ts";
import { InnerCalls } from "./calls.ts";
import { Isolate } from "./isolate.ts";
import type { Step } from "./protocol.ts";

const SECONDS = 30;
const MAX_LOG = 64 * 2 ** 20;
const LISTED = 10;

const MANUAL = `Run JavaScript that makes many calls in one step. script is the body of an async function.
await tools.NAME(args) gives the text that the tool would give you, and await agent(task, options) a subagent's answer. \
A call that does not succeed throws an error with status and text. Under Promise.all, reads and subagents run in parallel, \
and calls with effects in turn. You see only what it returns and what it gives console.log. \
There are no modules, timers, files or network but through tools.`;

const TORN = "A crash lost part of this workflow's record, so it was not run again. Its calls may or may not have run.";

const busy = new WeakSet<Lane>();

async function run(script: string, { lane, call, idempotencyKey, signal, progress }: ToolContext): Promise<ToolOutput> {
  const { session, state } = lane;
  if (state.calls.find(({ id }) => id === call)?.interrupted === "torn") return { status: "unknown", text: TORN };
  const now = (session.state.events[Number.parseInt(call, 10)] ?? session.state.events[state.turn?.seq ?? -1])?.time;
  const seed = (Buffer.from(primitives.sha256(idempotencyKey)).readUInt32BE() >>> 2) + 1;
  const secrets = session.find("credentials")?.secrets();
  const capture = new Capture({ blobs: session.blobs, secrets, progress });
  const calls = new InnerCalls(lane, call);
  const isolate = new Isolate(session.settings.workflowSeconds ?? SECONDS, signal);
  let end: Step["end"];
  let printed = 0;
  try {
    let step = await isolate.step({ script, seed, now: now ?? Date.now() });
    for (;;) {
      if (step.log && printed < MAX_LOG) await capture.write(Buffer.from(step.log));
      printed += Buffer.byteLength(step.log);
      end = step.end;
      if (end?.ok !== false) await calls.add(step.calls);
      const result = end ? undefined : await calls.next();
      if (!result) break;
      step = await isolate.step(result);
    }
  } finally {
    await isolate.close();
  }
  end ??= { ok: false, text: signal.aborted ? "it was cancelled" : "it waits for a promise that nothing will settle" };
  // Calls that it did not await are still its own: none may outlive it.
  if (!end.ok) calls.dropQueued();
  while (await calls.next());

  if (end.ok) await capture.write(Buffer.from(end.text));
  const { text, output } = await capture.end();
  const failure = end.ok ? "" : `The script stopped: ${end.text.slice(0, 4000)}`;
  const cut = printed >= MAX_LOG ? "[It printed 64 MB, and what it printed after that was dropped.]" : "";
  return {
    text: [text.trimEnd(), cut, failure, summarise(calls, end.ok)].filter(Boolean).join("\n"),
    status: signal.aborted ? "cancelled" : end.ok ? "ok" : "error",
    output,
    asOf: distinct(calls.inputs),
  };
}

/** A script may swallow an error, so the model is told of each whatever the script says. */
function summarise({ finished }: InnerCalls, ok: boolean): string {
  const bad = finished.filter(({ status }) => status !== "ok");
  const unknownFirst = bad.toSorted((a, b) => Number(b.status === "unknown") - Number(a.status === "unknown"));
  const lastGood = ok ? [] : finished.filter(({ status }) => status === "ok").slice(-1);
  const lines = [...unknownFirst.slice(0, LISTED), ...lastGood].map(
    ({ n, tool, args, status }) => `\ncall ${n + 1}, ${status}: ${tool} ${args}`,
  );
  return `[${finished.length - bad.length} of ${finished.length} calls succeeded${lines.join("")}]`;
}

export const workflowTool = tool({
  name: "workflow",
  description: MANUAL,
  input: z.object({ script: z.string().check(z.maxLength(2 ** 20)) }),
  repeatable: true,
  async run({ script }, context) {
    if (busy.has(context.lane)) throw new SwornError("limit", "A workflow cannot start another. Use a function.");
    busy.add(context.lane);
    return run(script, context).finally(() => busy.delete(context.lane));
  },
});
