// One call, from valid arguments to an outcome: hooks, the gate, the intent on disk, the effect, hooks again.
import { codeOf, messageOf } from "../core/errors.ts";
import type { Json } from "../core/events.ts";
import { joinLabels } from "../core/labels.ts";
import type { Walls } from "../core/workspace.ts";
import type { Call } from "../plugin/parts.ts";
import type { Tool, ToolContext, ToolOutput } from "../plugin/tool.ts";
import { pass } from "./gate.ts";
import type { LiveLane } from "./lane.ts";
import { validate } from "./schemas.ts";

const CANCEL_DEADLINE_MS = 3_000;
/** For tools that set no limit of their own. */
const MAX_TEXT = 100_000;
const CANCELLED: Outcome = {
  status: "cancelled",
  text: "The user cancelled before this call began, so it never started.",
};
const IGNORED_CANCEL: Outcome = {
  status: "unknown",
  text: "This call was cancelled but did not stop in time, so its outcome is unknown.",
};

export type Outcome = ToolOutput & { ms?: number };

export interface Attempt {
  kind: "call" | "subcall";
  id: string;
  tool: Tool;
  args: Json;
  /** The call as the reply has it, which the intent need not repeat. */
  written?: { name: string; args: Json };
}

export async function execute(lane: LiveLane, attempt: Attempt): Promise<Outcome> {
  const { id, tool } = attempt;
  const { mounts } = lane.session;
  const { signal } = lane;
  const prepare = async (args: Json) => {
    const input = await validate(tool, args);
    return { input, call: { id, tool, args, access: tool.access?.(input) ?? {} } };
  };
  if (signal.aborted) return CANCELLED;
  let { input, call } = await prepare(attempt.args);
  for (const hook of mounts.hooks("beforeTool")) {
    const change = await hook.run(call, lane);
    if (change && "block" in change) return { status: "denied", text: `Blocked by ${hook.plugin}: ${change.block}` };
    if (change) ({ input, call } = await prepare(change.args));
  }
  const passage = await pass(lane, { type: "call", ...call });
  if (signal.aborted) return CANCELLED;
  if (!passage.ok) return { status: "denied", text: `Denied. ${passage.reason}` };

  await recordIntent(lane, attempt, call, passage.walls);
  if (signal.aborted) return CANCELLED;
  lane.session.emit({ type: "started", lane: lane.name, call: id, tool: tool.name, args: call.args });
  const began = Date.now();
  let output = await untilDeadline(run(tool, input, contextFor(lane, id, passage.walls)), signal);
  const ms = Date.now() - began;
  if (output.text.length > MAX_TEXT) output = await spill(output, lane);
  let labels = joinLabels(passage.labels, output.labels);
  for (const hook of mounts.hooks("afterTool").reverse()) {
    output = (await hook.run(output, call, lane)) ?? output;
    labels = joinLabels(labels, output.labels);
  }
  return { ...output, labels, ms };
}

async function spill(output: Outcome, { session }: LiveLane): Promise<Outcome> {
  const { captureText } = await import("../plugin/output.ts");
  const secrets = session.find("credentials")?.secrets();
  return { ...output, ...(await captureText(output.text, { blobs: session.blobs, secrets })) };
}

async function recordIntent(lane: LiveLane, { kind, written }: Attempt, call: Call, walls: Walls | undefined) {
  const tool = written?.name === call.tool.name ? undefined : call.tool.name;
  const args = written && JSON.stringify(written.args) === JSON.stringify(call.args) ? undefined : call.args;
  // Data that leaves the machine is an effect, even if nothing changes here.
  const hasEffect = !call.tool.readOnly || call.access.network || call.access.sink;
  if (!hasEffect && !tool && args === undefined && !walls) return;
  lane.append({ kind, body: { call: call.id, tool, args, repeatable: call.tool.repeatable, walls } });
  if (hasEffect) await lane.session.commit();
}

const contextFor = (lane: LiveLane, call: string, walls: Walls | undefined): ToolContext => ({
  call,
  idempotencyKey: `${lane.session.id}:${call}`,
  lane,
  // An agent that is not about files has no workspace to give.
  get workspace() {
    return lane.workspaceWithin(walls);
  },
  signal: lane.signal,
  progress: (text) => lane.session.emit({ type: "output", lane: lane.name, call, text }),
});

async function run(tool: Tool, input: never, context: ToolContext): Promise<Outcome> {
  try {
    const output = await tool.run(input, context);
    if (typeof output === "string") return { text: output };
    if (typeof output?.text === "string") return output;
    return { status: "error", text: `Error: ${tool.name} ran, but returned neither a string nor { text }.` };
  } catch (error) {
    if (context.signal.aborted)
      return { status: "cancelled", text: "Cancelled while running. It may have partly taken effect." };
    return { status: codeOf(error) === "denied" ? "denied" : "error", text: `Error: ${messageOf(error)}` };
  }
}

function untilDeadline(work: Promise<Outcome>, signal: AbortSignal): Promise<Outcome> {
  return new Promise((resolve) => {
    let timer: NodeJS.Timeout | undefined;
    const startClock = () => {
      timer = setTimeout(resolve, CANCEL_DEADLINE_MS, IGNORED_CANCEL);
    };
    signal.addEventListener("abort", startClock);
    void work.then((outcome) => {
      signal.removeEventListener("abort", startClock);
      clearTimeout(timer);
      resolve(outcome);
    });
  });
}
