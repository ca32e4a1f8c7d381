import { type Command, Option } from "commander";
import { breakdown, formatBreakdown } from "../../../plugin/breakdown.ts";
import { checkRecord, type Entry, fold, laneOf, MAIN, oneLine, type Part, primitives } from "../../../plugin/index.ts";
import { formatTree, sessionTree } from "../../../plugin/tree.ts";
import { agentFrom, withFolderFlag } from "../flags.ts";
import { print, printJson, warn } from "../output.ts";

type Flags = { cd?: string; full?: boolean; context?: boolean; tree?: boolean; json?: boolean };

const RESULT_LINES = 6;

export default function (command: Command): void {
  withFolderFlag(command)
    .description("print a session's transcript")
    .argument("[session]", "this folder's latest by default")
    .option("--full", "whole results, and reasoning")
    .addOption(new Option("--context", "what fills the context window, by source").conflicts("tree"))
    .option("--tree", "one line an event, with the branches")
    .option("--json", "the same as JSON, one item a line")
    .action(async (id: string | undefined, flags: Flags) => {
      const { bytes } = await (await agentFrom(flags)).read(id);
      const { events, fault } = await checkRecord(primitives, bytes);
      (flags.context ? showContext : flags.tree ? showTree : showEvents)(events, flags);
      if (!fault) return;
      warn(`The rest is not shown. The record is damaged at event ${fault.event}: ${fault.cause}.`);
      process.exitCode = 1;
    });
}

function showContext(events: Entry[], { json }: Flags): void {
  const parts = breakdown(laneOf(fold(events), MAIN));
  if (json) printJson(parts);
  else print(formatBreakdown(parts));
}

function showTree(events: Entry[], { json }: Flags): void {
  const nodes = sessionTree(fold(events));
  if (json) nodes.forEach(printJson);
  else print(formatTree(nodes));
}

function showEvents(events: Entry[], flags: Flags): void {
  for (const event of events) {
    const text = flags.json ? printJson(event) : describe(event, flags.full ?? false);
    if (text) print(`[${event.seq}${event.lane === MAIN ? "" : ` ${event.lane}`}] ${text}\n`);
  }
}

function describe(event: Entry, full: boolean): string | undefined {
  if (event.body === undefined) return `${event.kind}: (removed)`;
  switch (event.kind) {
    case "session": {
      const { parent, imported } = event.body;
      const origins = [
        parent && `forked from session ${parent.session} at event ${parent.event}`,
        imported && `imported from ${imported}: that history is unproven`,
      ];
      return origins.filter(Boolean).join("; ");
    }
    case "unmask":
      return `mask ${event.body.mask} reversed`;
    case "route":
      return `model: ${event.body.provider}/${event.body.model}`;
    case "message":
    case "note":
      return `${event.body.from ?? "user"}: ${event.body.text}`;
    case "reply":
      return event.body.parts.flatMap((part) => describePart(part, full)).join("\n");
    case "result":
    case "subresult": {
      const lines = event.body.text.trimEnd().split("\n");
      const shown =
        full || lines.length <= RESULT_LINES
          ? lines
          : [...lines.slice(0, RESULT_LINES), `(${lines.length - RESULT_LINES} more lines)`];
      return [`${event.body.status}:`, ...shown].join("\n    ");
    }
    case "subcall":
      return `→ ${event.body.tool} ${oneLine(JSON.stringify(event.body.args), 300)}`;
    case "failure":
      return `${event.body.code}: ${event.body.message}`;
    case "question":
      return `question: ${event.body.text} ${event.body.reason ?? ""}`;
    case "answer":
      return `${event.body.by}: ${event.body.allow ? "yes" : "no"}. ${event.body.text ?? ""}`;
    case "mask":
      return `context masked: ${event.body.reason}${full && event.body.span ? `\n${event.body.span.text}` : ""}`;
    case "branch":
      return `branch from ${event.parent ?? "nothing"}`;
    case "recovery":
      return "recovered from a crash";
    case "end":
      return `turn ended: ${event.body.message ?? event.body.reason}`;
    default:
      return undefined;
  }
}

function describePart(part: Part, full: boolean): string[] {
  if (part.type === "call") return [`→ ${part.name} ${full ? part.args : oneLine(part.args, 300)}`];
  if (!part.text.trim() || (part.type === "reasoning" && !full)) return [];
  return [`${part.type === "text" ? "model" : "thinking"}: ${part.text}`];
}
