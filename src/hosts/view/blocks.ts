// What a screen shows. Text here is as the record has it: each screen makes it safe in its own way.
import type { Answer, End, Image, Json, Question, Result } from "../../core/events.ts";
import { oneLine } from "../../core/text.ts";
import type { TurnSummary } from "../../plugin/changes.ts";

interface Base {
  /** Unique in its lane, and the same after a replay. */
  id: string;
  /** Rises at each change, so that a screen can keep what it drew. */
  version: number;
  /** It will not change again. */
  done: boolean;
  time: number;
  /** The event that made it. Notices have none. */
  seq?: number;
}

export interface UserBlock extends Base {
  type: "user";
  text: string;
  images?: Image[];
}

/** Words of the harness or a plugin to the model, or a change such as a compaction. */
export interface NoteBlock extends Base {
  type: "note";
  from: string;
  text: string;
}

/** One request and its outcome. It is empty while the model is silent, and if the model only called tools. */
export interface ReplyBlock extends Base {
  type: "reply";
  thinking: string;
  text: string;
  /** Characters of tool arguments that have arrived. */
  writing: number;
  /** Why it ended early. The text is then what had arrived. */
  failure?: string;
}

export interface CallBlock extends Base {
  type: "call";
  tool: string;
  args: Json;
  /** The user or a plugin made it, and the model did not. */
  direct: boolean;
  /** It is a `!command`. */
  byUser: boolean;
  /** A question was put to the user about it. */
  asked?: boolean;
  status: "waiting" | "running" | Result["status"];
  /** The end of the live output, until there is a result. */
  output: string;
  result?: Result;
  /** Markdown to show in place of the result's text. */
  display?: string;
  /** A unified diff, if it changed a file. */
  diff?: string;
  /** The lanes that it started. */
  lanes: string[];
}

export interface QuestionBlock extends Base {
  type: "question";
  seq: number;
  question: Question;
  answer?: Answer;
}

export interface SummaryBlock extends Base {
  type: "summary";
  end: End;
  ms: number;
  steps: number;
  /** Pico-dollars. */
  cost: bigint;
  /** What the turn changed, and what was checked. */
  facts?: TurnSummary;
}

export interface NoticeBlock extends Base {
  type: "notice";
  level: "info" | "warning" | "error";
  /** The line that it answers. */
  command?: string;
  text: string;
}

export type Block = UserBlock | NoteBlock | ReplyBlock | CallBlock | QuestionBlock | SummaryBlock | NoticeBlock;

export const fieldsOf = (value: Json | undefined): Record<string, Json | undefined> =>
  value && typeof value === "object" && !Array.isArray(value) ? value : {};

function parsed(args: string): Json {
  try {
    return JSON.parse(args);
  } catch {
    return args;
  }
}

/** The tool that a reply asks for, which may be behind `use`. With no arguments, `use` only reads a manual. */
export function calledBy(part: { name: string; args: string }): { tool: string; args: Json } {
  const args = parsed(part.args);
  const { tool, args: inner } = fieldsOf(args);
  return part.name === "use" && typeof tool === "string" && inner ? { tool, args: inner } : { tool: part.name, args };
}

const SUBJECTS = ["command", "pattern", "path", "url", "task", "prompt"];

/** The argument that says the most about a call, such as its command or path. It may have many lines. */
export function subjectOf({ args }: Pick<CallBlock, "args">): string {
  const fields = fieldsOf(args);
  const values = [...SUBJECTS.map((name) => fields[name]), ...Object.values(fields)];
  return values.find((value) => typeof value === "string") ?? (typeof args === "string" ? args : "");
}

export const titleOf = (call: Pick<CallBlock, "tool" | "args">, width = 120): string =>
  oneLine(`${call.tool} ${subjectOf(call)}`, width);

/** A message as the user wrote it, without the files that `@path` attached. */
export function typedPart(text: string): { typed: string; files: string[] } {
  const attached = [...text.matchAll(/\n\n<file path="(.*)">\n/g)];
  if (!attached[0] || !text.endsWith("\n</file>")) return { typed: text, files: [] };
  return { typed: text.slice(0, attached[0].index), files: attached.map(([, path = ""]) => path) };
}

/** A progress bar redraws its line after a carriage return, so only the last drawing counts. */
export const outputLines = (text: string): string[] =>
  text
    .trimEnd()
    .split(/\r*\n/)
    .map((line) => line.slice(line.lastIndexOf("\r") + 1));
