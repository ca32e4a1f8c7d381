// Each kind of block as lines, but for a reply's text, which streams.
import { counted, oneLine } from "../../core/text.ts";
import type {
  Block,
  CallBlock,
  NoticeBlock,
  QuestionBlock,
  ReplyBlock,
  SummaryBlock,
  UserBlock,
} from "../view/blocks.ts";
import { fieldsOf, outputLines, subjectOf, typedPart } from "../view/blocks.ts";
import { countOf, type DiffRow, diffRows } from "../view/diff.ts";
import { CALL_ENDINGS, ENDINGS, formatDuration, turnFigures, turnFindings } from "../view/format.ts";
import type { View } from "../view/view.ts";
import type { Keys } from "./keys.ts";
import { MarkdownStream } from "./markdown.ts";
import { laneActivity } from "./status.ts";
import { accent, bold, clip, dim, exposed, green, hang, italic, joined, plain, red, safe, yellow } from "./style.ts";

export interface Look {
  width: number;
  expanded: boolean;
  thinking: boolean;
  keys: Keys;
}

const OUTPUT_LINES = 5;
const DIFF_LINES = 24;
const COMMAND_LINES = 4;
const EXPANDED_LINES = 2000;
const BAR = dim("  │ ");
/** Their output is for the model, or is shown elsewhere, so a success takes one line. */
const QUIET = new Set(["read", "grep", "glob", "use", "todo", "ask", "skill", "write", "edit"]);
const COLOURS = { ok: green, running: accent, waiting: dim, error: red };
const SIGNS = { add: ["+", green], del: ["-", red], same: [" ", dim] } as const;

const more = (count: number, noun: string, { keys, expanded }: Look) =>
  dim(`… ${counted(count, noun)}${expanded ? "" : ` (${keys.name("expand")})`}`);

function output(text: string, look: Look): string[] {
  if (!text.trim()) return [];
  const all = outputLines(text);
  const most = look.expanded ? EXPANDED_LINES : OUTPUT_LINES;
  const shown = all.length > most + 1 ? all.slice(-most) : all;
  const rows = look.expanded
    ? shown.flatMap((line) => hang(BAR, safe(line), look.width, BAR))
    : shown.map((line) => BAR + dim(clip(safe(line.slice(0, look.width * 4)), look.width - 4)));
  return shown === all ? rows : [BAR + more(all.length - most, "earlier line", look), ...rows];
}

function diffRow({ kind, text, old, now }: DiffRow, at: number, { expanded, width }: Look): string[] {
  const shown = expanded ? exposed(text) : clip(exposed(text), width * 3);
  if (kind === "gap") return [dim("     ⋮")];
  if (kind === "note") return hang("  ", dim(shown), width);
  if (kind === "file") return [...(at ? [""] : []), ...hang("  ", bold(shown), width)];
  const [sign, style] = SIGNS[kind];
  return hang(`  ${dim(String(now ?? old).padStart(4))} ${style(sign)} `, style(shown), width);
}

function diff(rows: DiffRow[], most: number, look: Look): string[] {
  const shown = rows.slice(0, most).flatMap((row, at) => diffRow(row, at, look));
  return rows.length > most ? [...shown, `  ${more(rows.length - most, "more line", look)}`] : shown;
}

function callLines(call: CallBlock, view: View, look: Look): string[] {
  const { status, result, tool } = call;
  const colour = COLOURS[status as keyof typeof COLOURS] ?? yellow;
  const changed = call.diff === undefined ? undefined : diffRows(call.diff);
  const quiet = !look.expanded && (status === "ok" ? QUIET.has(tool) : status === "denied" && call.asked);
  // The message that follows names the files that it attached.
  if (quiet && call.direct && tool === "read") return [];
  const { lines } = fieldsOf(result?.details);
  const facts = joined([
    changed && `${green(`+${countOf(changed, "add")}`)} ${red(`−${countOf(changed, "del")}`)}`,
    typeof lines === "number" && dim(counted(lines, "line")),
    tool === "todo" && status === "ok" && dim(oneLine(result?.text ?? "").replace(/\.$/, "")),
    call.direct && dim(call.byUser ? "by you" : "by Sworn"),
    yellow(CALL_ENDINGS[status] ?? ""),
    (result?.ms ?? 0) >= 1000 && dim(formatDuration(result?.ms ?? 0)),
  ]);
  const subject = exposed(look.expanded ? subjectOf(call) : subjectOf(call).slice(0, look.width * (COMMAND_LINES + 1)));
  const mark = colour(status === "error" ? "✗ " : call.done ? "● " : "○ ");
  let title = hang(mark, joined([`${bold(oneLine(tool))}${subject && ` ${subject}`}`, facts]), look.width);
  if (!look.expanded && title.length > COMMAND_LINES) {
    title = [...title.slice(0, COMMAND_LINES - 1), `  ${joined([dim(`… (${look.keys.name("expand")})`), facts])}`];
  }
  if (changed) return [...title, ...diff(changed, look.expanded ? EXPANDED_LINES : DIFF_LINES, look)];
  const working = call.done ? [] : call.lanes.filter((lane) => view.lane(lane).turn).slice(0, OUTPUT_LINES);
  const lanes = working.map((lane) => BAR + dim(clip(laneActivity(view, lane), look.width - 4)));
  const own =
    call.display === undefined || look.expanded
      ? undefined
      : new MarkdownStream(look.width - 4).advance(call.display, true).map((line) => BAR + line);
  // The user who ran a command wants all that it printed.
  const body =
    own ??
    (quiet ? [] : output(result?.text ?? call.output, call.byUser && call.done ? { ...look, expanded: true } : look));
  return [...title, ...lanes, ...body];
}

function userLines({ text, images }: UserBlock, look: Look): string[] {
  const { typed, files } = typedPart(text);
  const all = safe(typed).split("\n");
  const most = look.expanded ? EXPANDED_LINES : DIFF_LINES;
  const edge = accent("▌ ");
  const room = look.width * most;
  const fitted = (line: string) => (look.expanded ? line : clip(line.slice(0, room * 2), room));
  const attached = [
    ...files.map((file) => oneLine(file)),
    ...(images?.length ? [counted(images.length, "image")] : []),
  ];
  return [
    ...all.slice(0, most).flatMap((line) => hang(edge, bold(fitted(line)), look.width, edge)),
    ...(all.length > most ? [edge + more(all.length - most, "more line", look)] : []),
    ...(attached.length ? hang(edge, dim(`Attached: ${attached.join(", ")}`), look.width, edge) : []),
  ];
}

export function thinkingLines({ thinking }: ReplyBlock, settled: boolean, look: Look): string[] {
  if (!thinking.trim()) return [];
  const style = (text: string) => dim(italic(text));
  if (look.thinking) {
    const shown = settled ? thinking : thinking.slice(-look.width * 12);
    return safe(shown.trim())
      .split("\n")
      .flatMap((line) => hang("  ", style(line), look.width));
  }
  const hint = dim(` (${look.keys.name("thinking")})`);
  const glimpse = settled ? thinking : thinking.slice(-(look.width - 16));
  return [`${dim("∴")} ${style(clip(oneLine(glimpse, look.width), look.width - 14))}${hint}`];
}

function questionLines({ question, answer }: QuestionBlock, { width }: Look): string[] {
  if (!answer) return [];
  const verdict = question.type === "input" && answer.text ? "Answered" : answer.allow ? "Allowed" : "Declined";
  const subject = question.call ? undefined : oneLine(question.text, width - 24);
  const said = `${verdict}${answer.remember ? " for this session" : ""}${answer.text ? `: ${safe(answer.text)}` : ""}`;
  return hang(dim("  └ "), joined([(answer.allow ? green : yellow)(said), subject && dim(subject)]), width);
}

function summaryLines(block: SummaryBlock, { width }: Look): string[] {
  const { reason, message } = block.end;
  const [colour, mark] = reason === "done" ? [green, "✓ "] : reason === "cancelled" ? [yellow, "■ "] : [red, "✗ "];
  const tones = { good: green, warning: yellow, bad: red };
  return [
    ...hang(colour(mark), joined([colour(ENDINGS[reason]), ...turnFigures(block).map(dim)]), width),
    ...(message ? hang("  ", safe(message), width) : []),
    ...turnFindings(block).flatMap(({ text, tone }) => hang("  ", tones[tone](safe(text)), width)),
    ...(reason === "failed" ? [dim("  /continue tries again.")] : []),
  ];
}

function noticeLines({ text, level, command }: NoticeBlock, look: Look): string[] {
  if (command) {
    const title = clip(`${accent("›")} ${bold(oneLine(command))}`, look.width);
    return [title, ...noticeLines({ text, level } as NoticeBlock, look)];
  }
  if (text.startsWith("diff --git ")) return diff(diffRows(text), Infinity, { ...look, expanded: true });
  const [mark, style] =
    level === "error" ? [red("✗ "), red] : level === "warning" ? [yellow("! "), plain] : ["  ", plain];
  return safe(text.trimEnd())
    .split("\n")
    .flatMap((line, at) => {
      // The last column of a table wraps under itself.
      const columns = /^.* {2}(?=\S)/.exec(line.slice(0, look.width / 2))?.[0] ?? "";
      return hang((at ? "  " : mark) + style(columns), style(line.slice(columns.length)), look.width);
    });
}

export function blockLines(block: Exclude<Block, ReplyBlock>, view: View, look: Look): string[] {
  switch (block.type) {
    case "user":
      return userLines(block, look);
    case "call":
      return callLines(block, view, look);
    case "question":
      return questionLines(block, look);
    case "summary":
      return summaryLines(block, look);
    case "notice":
      return noticeLines(block, look);
    case "note": {
      const text = look.expanded ? safe(block.text) : oneLine(block.text, look.width);
      const line = dim(`${oneLine(block.from)}: ${text}`);
      return hang(dim("◇ "), look.expanded ? line : clip(line, look.width - 2), look.width);
    }
  }
}
