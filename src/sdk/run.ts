// One turn from start to close, for programs that need no `Session` of their own.
import { EventEmitter, on } from "node:events";
import { type $ZodType, type output, prettifyError, safeParseAsync } from "zod/v4/core";
import { type Ledger, MAIN, type Settings, SwornError, type TurnResult, type Update } from "../plugin/index.ts";
import { jsonSchemaOf } from "../runtime/zod-input.ts";
import type { Agent } from "./agent.ts";

export interface RunOptions<Schema extends $ZodType = $ZodType> {
  /** The answer must fit this, and is given as `output`. A turn that ends without one throws. */
  output?: Schema;
  /** Goes on with this session. */
  session?: string;
  /** Cancels the turn. */
  signal?: AbortSignal;
}

export interface RunResult<Output = undefined> extends TurnResult {
  output: Output;
  session: string;
  /** Of the whole session, in pico-dollars. */
  cost: Ledger;
}

/** `text` is a piece of the main lane's reply. Every other piece is a `delta`. */
export type RunUpdate<Output = undefined> =
  Update | { type: "text"; text: string } | { type: "result"; result: RunResult<Output> };

export async function run<Schema extends $ZodType>(
  base: Agent,
  prompt: string,
  { output: schema, session: id, signal }: RunOptions<Schema>,
  listener?: (update: Update) => void,
): Promise<RunResult<output<Schema>>> {
  const agent = schema ? base.with({ outputSchema: jsonSchemaOf(schema) as Settings["outputSchema"] }) : base;
  const session = await (id === undefined ? agent.start() : agent.open(id));
  const cancel = () => session.cancel().catch(() => {}); // `send` reports a record that has failed
  let ended: TurnResult = { reason: "cancelled", text: "" };
  try {
    if (listener) session.watch(listener);
    signal?.addEventListener("abort", cancel);
    if (!signal?.aborted) ended = await session.send(prompt);
  } finally {
    signal?.removeEventListener("abort", cancel);
    await session.close();
  }
  const output = (schema && (await outputOf(schema, ended, session.id))) as output<Schema>;
  return { ...ended, output, session: session.id, cost: session.state.ledger };
}

async function outputOf(schema: $ZodType, { reason, message, text }: TurnResult, session: string): Promise<unknown> {
  const none = (why: string) => new SwornError("invalid", `Session ${session} gave no valid output. ${why}`);
  if (reason !== "done") throw none(`The turn ended as ${reason}. ${message ?? ""}`.trim());
  const { data, error } = await safeParseAsync(schema, JSON.parse(text));
  if (error) throw none(prettifyError(error));
  return data;
}

export async function* stream<Schema extends $ZodType>(
  agent: Agent,
  prompt: string,
  options: RunOptions<Schema>,
): AsyncGenerator<RunUpdate<output<Schema>>, void> {
  const left = new AbortController();
  const signal = options.signal ? AbortSignal.any([options.signal, left.signal]) : left.signal;
  const emitter = new EventEmitter();
  const updates = on(emitter, "update", { close: ["settled"] }) as AsyncIterable<[Update]>;
  const running = run(agent, prompt, { ...options, signal }, (update) => emitter.emit("update", update));
  const settled = running.catch(() => {}).then(() => emitter.emit("settled"));
  try {
    for await (const [update] of updates) {
      const isText = update.type === "delta" && update.part === "text" && update.lane === MAIN;
      yield isText ? { type: "text", text: update.text } : update;
    }
    yield { type: "result", result: await running };
  } finally {
    left.abort();
    await settled;
  }
}
