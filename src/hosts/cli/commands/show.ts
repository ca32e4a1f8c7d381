import type { Command } from "commander";
import { checkRecord, type Entry, MAIN, oneLine, type Part, primitives } from "../../../plugin/index.ts";
import { agentFrom, withFolderFlag } from "../flags.ts";
import { print, printJson, warn } from "../output.ts";

const RESULT_LINES = 6;

export default function (command: Command): void {
  withFolderFlag(command)
    .description("print a session's transcript")
    .argument("[session]", "this folder's latest by default")
    .option("--full", "whole results, and reasoning")
    .option("--json", "every event, one a line")
    .action(async (id: string | undefined, flags: { cd?: string; full?: boolean; json?: boolean }) => {
      const { bytes } = await (await agentFrom(flags)).read(id);
      const { events, fault } = await checkRecord(primitives, bytes);
      for (const event of events) {
        const text = flags.json ? printJson(event) : describe(event, flags.full ?? false);
        if (text) print(`[${event.seq}${event.lane === MAIN ? "" : ` ${event.lane}`}] ${text}\n`);
      }
      if (!fault) return;
      warn(`The rest is not shown. The record is damaged at event ${fault.event}: ${fault.cause}.`);
      process.exitCode = 1;
    });
}

function describe(event: Entry, full: boolean): string | undefined {
  if (event.body === undefined) return `${event.kind}: (removed)`;
  switch (event.kind) {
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
      return `context masked: ${event.body.reason}`;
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
