// Each protocol's stream for one answer, written from the vendors' specifications and not with Sworn's codecs.
export type Protocol = "chat" | "responses" | "messages" | "gemini" | "converse";

export interface ScriptedAnswer {
  text?: string;
  reasoning?: string;
  /** `args` is sent as it is if it is text, so it can be malformed. */
  calls?: { name: string; args?: unknown; id?: string }[];
  /** `input` leaves out `cacheRead`. `null` sends no counts. */
  usage?: { input: number; output: number; cacheRead?: number } | null;
  stop?: "end" | "length" | "refused";
}

interface Filled {
  id: string;
  text: string;
  reasoning: string;
  calls: { id: string; name: string; args: string }[];
  usage?: { input: number; output: number; cacheRead: number };
  stop: "end" | "calls" | "length" | "refused";
}

const model = "scripted";
const data = (value: object) => `data: ${JSON.stringify(value)}\n\n`;
const event = (value: { type: string }) => `event: ${value.type}\n${data(value)}`;
const when = <T>(condition: unknown, ...items: T[]): T[] => (condition ? items : []);
const signature = (id: string) => Buffer.from(`signed ${id}`).toString("base64");

function chat({ id, text, reasoning, calls, usage, stop }: Filled): string[] {
  const head = { id, object: "chat.completion.chunk", created: 1, model };
  const chunk = (delta: object, finish_reason: string | null = null) =>
    data({ ...head, choices: [{ index: 0, delta, finish_reason }] });
  const counts = usage && {
    prompt_tokens: usage.input + usage.cacheRead,
    completion_tokens: usage.output,
    total_tokens: usage.input + usage.cacheRead + usage.output,
    prompt_tokens_details: { cached_tokens: usage.cacheRead },
  };
  return [
    ...when(reasoning, chunk({ role: "assistant", reasoning_content: reasoning })),
    chunk({ role: "assistant", content: text }),
    ...calls.flatMap(({ id, name, args }, index) => [
      chunk({ tool_calls: [{ index, id, type: "function", function: { name, arguments: "" } }] }),
      chunk({ tool_calls: [{ index, function: { arguments: args } }] }),
    ]),
    chunk({}, { end: "stop", calls: "tool_calls", length: "length", refused: "content_filter" }[stop]),
    ...when(counts, data({ ...head, choices: [], usage: counts })),
    "data: [DONE]\n\n",
  ];
}

function messages({ id, text, reasoning, calls, usage, stop }: Filled): string[] {
  const thinking = [
    { type: "thinking", thinking: "", signature: "" },
    { type: "thinking_delta", thinking: reasoning },
    { type: "signature_delta", signature: signature(id) },
  ];
  const blocks: object[][] = [
    ...when(reasoning, thinking),
    ...when(text, [
      { type: "text", text: "" },
      { type: "text_delta", text },
    ]),
    ...calls.map(({ id, name, args }) => [
      { type: "tool_use", id, name, input: {} },
      { type: "input_json_delta", partial_json: args },
    ]),
  ];
  const counts = { input_tokens: usage?.input ?? 0, cache_read_input_tokens: usage?.cacheRead ?? 0, output_tokens: 0 };
  const stop_reason = { end: "end_turn", calls: "tool_use", length: "max_tokens", refused: "refusal" }[stop];
  return [
    { type: "message_start", message: { id, type: "message", role: "assistant", model, content: [], usage: counts } },
    ...blocks.flatMap(([content_block, ...deltas], index) => [
      { type: "content_block_start", index, content_block },
      ...deltas.map((delta) => ({ type: "content_block_delta", index, delta })),
      { type: "content_block_stop", index },
    ]),
    { type: "message_delta", delta: { stop_reason }, usage: { output_tokens: usage?.output ?? 0 } },
    { type: "message_stop" },
  ].map(event);
}

function responses({ id, text, reasoning, calls, usage, stop }: Filled): string[] {
  const summary = { type: "summary_text", text: reasoning };
  const content = { type: "output_text", text, annotations: [] };
  const items: { item: { id: string; [field: string]: unknown }; empty: object; events: { type: string }[] }[] = [
    ...when(reasoning, {
      item: { id: `rs_${id}`, type: "reasoning", summary: [summary], encrypted_content: signature(id) },
      empty: { summary: [] },
      events: [
        { type: "response.reasoning_summary_part.added", summary_index: 0, part: { ...summary, text: "" } },
        { type: "response.reasoning_summary_text.delta", summary_index: 0, delta: reasoning },
      ],
    }),
    ...when(text, {
      item: { id: `msg_${id}`, type: "message", role: "assistant", status: "completed", content: [content] },
      empty: { content: [] },
      events: [
        { type: "response.content_part.added", content_index: 0, part: { ...content, text: "" } },
        { type: "response.output_text.delta", content_index: 0, delta: text },
      ],
    }),
    ...calls.map(({ id, name, args }) => ({
      item: { id: `fc_${id}`, type: "function_call", status: "completed", call_id: id, name, arguments: args },
      empty: { arguments: "" },
      events: [{ type: "response.function_call_arguments.delta", delta: args }],
    })),
  ];
  const reason = { end: undefined, calls: undefined, length: "max_output_tokens", refused: "content_filter" }[stop];
  const head = { id, object: "response", created_at: 1, model };
  const status = reason ? "incomplete" : "completed";
  const counts = usage && {
    input_tokens: usage.input + usage.cacheRead,
    output_tokens: usage.output,
    total_tokens: usage.input + usage.cacheRead + usage.output,
    input_tokens_details: { cached_tokens: usage.cacheRead },
  };
  const output = items.map(({ item }) => item);
  return [
    { type: "response.created", response: { ...head, status: "in_progress", output: [] } },
    ...items.flatMap(({ item, empty, events }, output_index) => [
      { type: "response.output_item.added", output_index, item: { ...item, ...empty } },
      ...events.map((value) => ({ ...value, output_index, item_id: item.id })),
      { type: "response.output_item.done", output_index, item },
    ]),
    {
      type: `response.${status}`,
      response: { ...head, status, output, usage: counts, incomplete_details: reason && { reason } },
    },
  ].map((value, sequence_number) => event(Object.assign(value, { sequence_number })));
}

function gemini({ id, text, reasoning, calls, usage, stop }: Filled): string[] {
  const chunk = (parts: object[], more = {}) => ({ candidates: [{ content: { role: "model", parts }, ...more }] });
  const functionCalls = calls.map(({ name, args }, index) => ({
    functionCall: { name, args: JSON.parse(args || "{}") },
    thoughtSignature: index ? undefined : signature(id),
  }));
  const finishReason = { end: "STOP", calls: "STOP", length: "MAX_TOKENS", refused: "SAFETY" }[stop];
  const usageMetadata = usage && {
    promptTokenCount: usage.input + usage.cacheRead,
    cachedContentTokenCount: usage.cacheRead,
    candidatesTokenCount: usage.output,
  };
  return [
    ...when(reasoning, chunk([{ text: reasoning, thought: true }])),
    ...when(text, chunk([{ text }])),
    ...when(calls.length, chunk(functionCalls)),
    { ...chunk([{ text: "" }], { finishReason }), usageMetadata },
  ].map(data);
}

async function converse({ id, text, reasoning, calls, usage, stop }: Filled): Promise<Uint8Array[]> {
  const { awsFrame } = await import("./aws-frame.ts");
  const blocks: { start?: object; deltas: object[] }[] = [
    ...when(reasoning, {
      deltas: [{ text: reasoning }, { signature: signature(id) }].map((reasoningContent) => ({ reasoningContent })),
    }),
    ...when(text, { deltas: [{ text }] }),
    ...calls.map(({ id, name, args }) => ({
      start: { toolUse: { toolUseId: id, name } },
      deltas: [{ toolUse: { input: args } }],
    })),
  ];
  const stopReason = { end: "end_turn", calls: "tool_use", length: "max_tokens", refused: "content_filtered" }[stop];
  const counts = usage && {
    inputTokens: usage.input,
    outputTokens: usage.output,
    cacheReadInputTokens: usage.cacheRead,
  };
  return [
    awsFrame("messageStart", { role: "assistant" }),
    ...blocks.flatMap(({ start, deltas }, contentBlockIndex) => [
      ...when(start, awsFrame("contentBlockStart", { contentBlockIndex, start })),
      ...deltas.map((delta) => awsFrame("contentBlockDelta", { contentBlockIndex, delta })),
      awsFrame("contentBlockStop", { contentBlockIndex }),
    ]),
    awsFrame("messageStop", { stopReason }),
    awsFrame("metadata", { usage: counts }),
  ];
}

/** The frames that a provider would stream. `id` makes the ids in them unique. */
export async function framesFor(
  protocol: Protocol,
  answer: ScriptedAnswer,
  id = "0",
): Promise<(string | Uint8Array)[]> {
  const calls = (answer.calls ?? []).map(({ name, args = {}, id: given }, index) => ({
    id: given ?? `call_${id}_${index}`,
    name,
    args: typeof args === "string" ? args : JSON.stringify(args),
  }));
  const { text = "", reasoning = "", stop = "end", usage } = answer;
  return { chat, messages, responses, gemini, converse }[protocol]({
    id: `r${id}`,
    text,
    reasoning,
    calls,
    usage: usage ? { ...usage, cacheRead: usage.cacheRead ?? 0 } : undefined,
    stop: stop === "end" && calls.length ? "calls" : stop,
  });
}
