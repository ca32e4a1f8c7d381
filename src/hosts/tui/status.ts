// The lines around the editor: what the agent is doing, what waits, and the footer.

import { MAIN } from "../../core/events.ts";
import { counted, oneLine } from "../../core/text.ts";
import type { Todo } from "../../plugin/todo.ts";
import { titleOf } from "../view/blocks.ts";
import type { Footer } from "../view/footer.ts";
import { formatCount, formatDuration } from "../view/format.ts";
import { typedIn } from "../view/input.ts";
import { waitingIn, workingLanes } from "../view/lanes.ts";
import type { Transcript } from "../view/transcript.ts";
import type { View } from "../view/view.ts";
import type { Keys } from "./keys.ts";
import { accent, bold, clip, dim, green, joined, magenta, red, struck, widthOf, yellow } from "./style.ts";

export const SPIN_MS = 100;
const SPINNER = "⠋⠙⠹⠸⠼⠴⠦⠧⠇⠏";
const TODO_ROWS = 6;
const INBOX_ROWS = 3;
const LANE_ROWS = 3;

export function activityOf({ reply, open }: Transcript): string {
  if (!reply) return open.size ? "Running" : "Working";
  if (reply.writing) return `Writing a call, ${formatCount(reply.writing)} characters`;
  return reply.text ? "Answering" : reply.thinking ? "Thinking" : "Waiting for the model";
}

export function activityLine(doing: string, since: number, cancelKey: string): string {
  const elapsed = Math.max(0, Date.now() - since);
  const frame = SPINNER[Math.floor(elapsed / SPIN_MS) % SPINNER.length] ?? "";
  const time = elapsed >= 1000 && dim(formatDuration(elapsed).replace(/\.\d/, ""));
  return `${accent(frame)} ${joined([doing, time, dim(`${cancelKey} cancels`)])}`;
}

export function laneActivity(view: View, lane: string): string {
  const { blocks, turn } = view.lane(lane);
  const call = blocks.findLast((block) => block.type === "call");
  return [lane, counted(turn?.steps ?? 0, "step"), call && titleOf(call)].filter(Boolean).join(" · ");
}

/** Subagents in the background. One that a call waits for is shown under that call. */
function laneLines(view: View, width: number): string[] {
  const awaited = [...view.main.open.values()].flatMap((block) => (block.type === "call" ? block.lanes : []));
  const lanes = workingLanes(view.state).filter((lane) => !awaited.includes(lane));
  const lines = lanes.slice(0, LANE_ROWS).map((lane) => clip(`  ${accent("○")} ${laneActivity(view, lane)}`, width));
  const hidden = lanes.length > LANE_ROWS && dim(`${lanes.length - LANE_ROWS} more`);
  return lines.length ? [...lines, `    ${joined([hidden, dim("/lanes watches one")])}`] : [];
}

/** The part of the list around the item in hand. A finished list is not shown. */
function todoLines(todos: Todo[], width: number): string[] {
  const next = todos.findIndex(({ status }) => status !== "completed");
  if (next < 0) return [];
  const first = Math.max(0, Math.min(next - 1, todos.length - TODO_ROWS));
  const lines = todos.slice(first, first + TODO_ROWS).map(({ text, status }) => {
    const label = clip(oneLine(text, width), width - 4);
    if (status === "completed") return `  ${green("✓")} ${dim(struck(label))}`;
    return status === "in_progress" ? `  ${accent("▸")} ${bold(label)}` : `  ${dim("○")} ${label}`;
  });
  const done = todos.filter(({ status }) => status === "completed").length;
  return todos.length > TODO_ROWS ? [...lines, dim(`    ${done} of ${todos.length} done`)] : lines;
}

function inboxLines(view: View, lane: string, width: number, keys: Keys): string[] {
  const waiting = waitingIn(view.state, lane);
  const lines = waiting.slice(-INBOX_ROWS).map((message) => {
    const when = message.mode === "steer" ? "next step" : "next turn";
    return clip(`  ${magenta(`↳ ${when}`)} ${oneLine(typedIn(message), width)}`, width);
  });
  const hidden = waiting.length > INBOX_ROWS && dim(`${waiting.length - INBOX_ROWS} more`);
  const hint = joined([hidden, lane === MAIN && dim(`${keys.name("editQueued")} edits the last`)]);
  return lines.length && hint ? [...lines, `    ${hint}`] : lines;
}

/** What is still to come, above the editor. */
export const pendingLines = (view: View, lane: string, width: number, keys: Keys): string[] => [
  ...(lane === MAIN ? [...laneLines(view, width), ...todoLines(view.todos, width)] : []),
  ...inboxLines(view, lane, width, keys),
];

function meter({ share, window }: NonNullable<Footer["context"]>): string {
  const style = share > 0.9 ? red : share > 0.7 ? yellow : dim;
  return style(`${share < 0.01 ? "<1" : Math.round(share * 100)}% of ${formatCount(window)}`);
}

export const modeLabel = ({ planning, goal }: Footer): string =>
  joined([planning && magenta("plan mode"), goal && dim(`goal: ${oneLine(goal)}`)]);

/** One line if both halves fit, and otherwise two. */
export function footerLines(footer: Footer, width: number): string[] {
  const { model, effort, context, cost, sandbox, branch, signed } = footer;
  const left = joined([
    model ? oneLine(model) : yellow("no model"),
    effort && dim(oneLine(effort)),
    context && meter(context),
    dim(cost),
  ]);
  const right = joined([
    (sandbox.weak ? yellow : dim)(sandbox.text),
    branch && dim(oneLine(branch, 30)),
    signed > 0 && `${green("✓")} ${dim(`${formatCount(signed)} signed`)}`,
  ]);
  const gap = width - 4 - widthOf(left) - widthOf(right);
  return gap >= 2 ? [`  ${left}${" ".repeat(gap)}${right}`] : [left, right].map((half) => clip(`  ${half}`, width));
}
