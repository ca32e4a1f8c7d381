import type { $ZodType, output } from "zod/v4/core";
import type { Json, Result, Workspace } from "../core/index.ts";
import type { Lane } from "./session.ts";

/** What a call is about to touch, for policies to judge. */
export interface Access {
  read?: string[];
  write?: string[];
  command?: string;
  /** True for any host, or the URL that will be reached. */
  network?: boolean | string;
  /** Another party that receives the arguments, such as `mcp:github` or `subagent`. */
  sink?: string;
  /** The model's reason for going past a wall. */
  reason?: string;
}

export interface ToolContext {
  /** The call's id in the record. */
  call: string;
  /** Unique across sessions, and the same if the call is run again. */
  idempotencyKey: string;
  lane: Lane;
  /** Under the walls that the gate set for this call. */
  workspace: Workspace;
  signal: AbortSignal;
  /** Shows live output. It is not recorded. */
  progress(text: string): void;
}

export interface ToolOutput extends Pick<Result, "text" | "images" | "output" | "details" | "asOf"> {
  /** `ok` by default. */
  status?: Result["status"];
  labels?: string[];
}

export interface Tool<Args = never> {
  name: string;
  /** The manual. Its first sentence is the tool's line in the catalogue. */
  description: string;
  /** A zod schema, or a JSON Schema. */
  input: $ZodType | { [key: string]: Json | undefined };
  /** Declared in every request, instead of listed in the catalogue. */
  front?: boolean;
  /** It changes nothing, so it runs beside others and needs no intent on disk. */
  readOnly?: boolean;
  /** It may run beside other calls although it has effects. */
  parallel?: boolean;
  /** It is safe to run again after a crash, with the same `idempotencyKey`. */
  repeatable?: boolean;
  access?(args: Args): Access;
  /** What it throws becomes an error result. */
  run(args: Args, context: ToolContext): string | ToolOutput | Promise<string | ToolOutput>;
  /** Markdown that screens show in place of the result's text. */
  display?(result: Result): string;
}

/** A line in the catalogue, whose code loads on first use. */
export interface LazyTool {
  name: string;
  /** A few words, which every request pays for. */
  summary: string;
  front?: boolean;
  /** It also answers to `name__member`, as an MCP server's tools do. `load` is given the name that was called. */
  group?: boolean;
  load(name: string): Promise<Tool | undefined>;
}

export type ToolEntry = Tool | LazyTool;

/** Types `run` from the schema. */
export const tool = <Schema extends $ZodType>(definition: Tool<output<Schema>> & { input: Schema }): Tool => definition;
