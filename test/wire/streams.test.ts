import { describe, expect, test } from "vitest";
import { awsFrame } from "../../src/testing/aws-frame.ts";
import { framesFor } from "../../src/testing/index.ts";
import { codecFor } from "../../src/wire/index.ts";
import { APIS, bodyOf, decode, reply, result, routeFor, user } from "./support.ts";

const data = (value: unknown) => `data: ${JSON.stringify(value)}\n\n`;
const delta = (delta: object, more = {}) => data({ choices: [{ index: 0, delta, ...more }] });
const piece = (id: unknown, name: unknown, args: unknown, index: unknown = 0) => ({
  index,
  id,
  function: { name, arguments: args },
});
const calls = (...tool_calls: object[]) => delta({ tool_calls });
const END = delta({}, { finish_reason: "stop" });
const ANSWER = {
  reasoning: "Hm…",
  text: "Né 😀\u2028",
  calls: [{ name: "read", args: { path: "é" } }],
  usage: { input: 9, output: 4 },
};

describe.each(APIS)("%s", (api) => {
  test("the outcome is the same wherever the stream is split", async () => {
    const bytes = Buffer.concat((await framesFor(api, ANSWER)).map((frame) => Buffer.from(frame)));
    const whole = await decode(api, [bytes]);
    expect(whole.body.parts[1].text).toBe(ANSWER.text);
    const outcomes = new Set([
      JSON.stringify(
        await decode(
          api,
          [...bytes].map((byte) => Uint8Array.of(byte)),
        ),
      ),
    ]);
    for (const at of bytes.keys())
      outcomes.add(JSON.stringify(await decode(api, [bytes.subarray(0, at), bytes.subarray(at)])));
    expect([...outcomes]).toEqual([JSON.stringify(whole)]);
  });

  test("a stream cut at any byte is a retryable failure, or else has every part", async () => {
    const bytes = Buffer.concat((await framesFor(api, ANSWER)).map((frame) => Buffer.from(frame)));
    const whole = JSON.stringify((await decode(api, [bytes])).body.parts);
    const seen = new Set();
    for (const at of bytes.keys()) {
      const { kind, body } = await decode(api, [bytes.subarray(0, at)]);
      seen.add(kind === "reply" ? JSON.stringify(body.parts) : body.code);
    }
    seen.delete(whole);
    expect([...seen]).toEqual(["incomplete"]);
  });

  test.each(["", " \n"])("a reply of %j is a retryable failure that keeps its count", async (text) => {
    const { body } = await decode(api, await framesFor(api, { text, usage: { input: 9, output: 1 } }));
    expect(body).toMatchObject({ code: "incomplete", accepted: true, usage: { input: 9 } });
  });

  test.each(["length", "refused"] as const)("a stop for %s is told apart", async (stop) => {
    expect((await decode(api, await framesFor(api, { ...ANSWER, stop }))).body.stop).toBe(stop);
  });

  test("a call with no arguments has {}", async () => {
    const { body } = await decode(api, await framesFor(api, { calls: [{ name: "ls", args: "" }] }));
    expect(body.parts).toMatchObject([{ name: "ls", args: "{}" }]);
  });

  test.each([null, { input: 0, output: 0 }])("a count of %j is unknown", async (usage) => {
    expect((await decode(api, await framesFor(api, { text: "Hi", usage }))).body).toMatchObject({
      stop: "end",
      usage: undefined,
    });
  });
});

test.each(["\r", "\r\n", "\n"])(
  "events may end lines with %j, hold comments and unknown events, and end abruptly",
  async (ending) => {
    const stream = `\ufeff: keep-alive\n\n${delta({ content: "Hi" })}event: done\ndata: bye\n\n: ping\n${END.trimEnd()}`;
    const bytes = [...Buffer.from(stream.replaceAll("\n", ending))].map((byte) => Uint8Array.of(byte));
    expect((await decode("chat", bytes)).body).toMatchObject({ stop: "end", parts: [{ text: "Hi" }] });
  },
);

test.each([
  ["a changed id with no name", [calls(piece("a", "ls", '{"x"')), calls(piece("b", undefined, ":1}"))], ["a"]],
  ["a missing id and a blank name", [calls(piece("a", "ls", '{"x"')), calls(piece(null, "", ":1}"))], ["a"]],
  ["one index and id twice in a chunk", [calls(piece("a", "ls", ""), piece("a", "ls", '{"x":1}'))], ["a"]],
  ["a name that comes late", [calls(piece("", "", '{"x"')), calls(piece("a", "ls", ":1}"))], ["a"]],
  ["no id at all", [calls(piece(undefined, "ls", '{"x":1}'))], [undefined]],
  ["arguments as an object", [calls(piece("a", "ls", { x: 1 }))], ["a"]],
  ["two calls at one index", [calls(piece("a", "ls", '{"x":1}')), calls(piece("b", "ls", '{"x":1}'))], ["a", "b"]],
  [
    "two calls with no index or id",
    [calls(piece("", "ls", '{"x":1}', null), piece("", "ls", '{"x":1}', null))],
    [undefined, undefined],
  ],
  ["two calls with one id", [calls(piece("a", "ls", '{"x":1}'), piece("a", "ls", '{"x":1}', 1))], ["a", "a"]],
  [
    "interleaved calls",
    [
      calls(piece("a", "ls", "{"), piece("b", "ls", "{", 1)),
      calls(piece("", "", '"x":1}'), piece("", "", '"x":1}', 1)),
    ],
    ["a", "b"],
  ],
])("chat: %s", async (_, frames, ids) => {
  const { body } = await decode("chat", [...frames, END]);
  expect(body.parts).toEqual(ids.map((id) => ({ type: "call", id, name: "ls", args: '{"x":1}' })));
});

test.each([
  ["chat", [data({ error: { code: 502, message: "Upstream died" } })], "server", "Upstream died"],
  ["chat", [delta({ content: "Oops" }, { finish_reason: "error" }), "data: [DONE]\n\n"], "server", "Oops"],
  ["chat", ['{"error":{"code":"insufficient_quota","message":"Spent"}}'], "quota", "Spent"],
  [
    "chat",
    [calls(piece("a", "ls", "{")), 'data: {"choices":[{"del\n\n', calls(piece("", "", "}")), END],
    "incomplete",
    "malformed",
  ],
  ["chat", [data({ choices: [{ delta: { tool_calls: 7 } }] })], "incomplete", "malformed"],
  ["chat", ["<!doctype html>"], "bad_request", "base URL"],
  [
    "messages",
    [`event: error\n${data({ type: "error", error: { type: "overloaded_error", message: "Busy" } })}`],
    "server",
    "Busy",
  ],
  ["responses", [data({ type: "error", code: "rate_limit_exceeded", message: "Slow" })], "rate_limited", "Slow"],
  [
    "responses",
    [data({ type: "response.failed", response: { error: { code: "context_length_exceeded", message: "Long" } } })],
    "overflow",
    "Long",
  ],
  ["gemini", [data({ candidates: [{ finishReason: "MALFORMED_FUNCTION_CALL" }] })], "incomplete", "MALFORMED"],
  [
    "converse",
    [awsFrame("throttlingException", { message: "Too many tokens" }, "exception")],
    "rate_limited",
    "Too many",
  ],
  ["converse", [awsFrame("messageStop", { stopReason: "end_turn" }).fill(1, -1)], "incomplete", "malformed"],
])("%s: an error after status 200 is typed (%#)", async (api, frames, code, text) => {
  expect(await decode(api, frames)).toMatchObject({
    kind: "failure",
    body: { code, accepted: true, message: expect.stringContaining(text) },
  });
});

test("chat: a server that does not stream is understood", async () => {
  const whole = JSON.stringify({ choices: [{ message: { content: "Hi" }, finish_reason: "stop" }] }, null, 1);
  expect((await decode("chat", [whole])).body.parts).toEqual([{ type: "text", text: "Hi" }]);
});

describe("token counts do not overlap", () => {
  const usage = { prompt_tokens: 100, completion_tokens: 20 };
  test.each([
    [data({ usage }), { input: 100, output: 20 }],
    [delta({}, { usage }), { input: 100, output: 20 }],
    [data({ choices: [], x_groq: { usage } }), { input: 100, output: 20 }],
    [data({ usage }) + data({ usage: { prompt_tokens: 0 } }), { input: 100, output: 20 }],
    [data({ usage: { ...usage, prompt_cache_hit_tokens: 60 } }), { input: 40, output: 20, cacheRead: 60 }],
    [
      data({ usage: { ...usage, total_tokens: 120, completion_tokens_details: { reasoning_tokens: 15 } } }),
      { input: 100, output: 20 },
    ],
    [
      data({ usage: { ...usage, total_tokens: 135, completion_tokens_details: { reasoning_tokens: 15 } } }),
      { input: 100, output: 35 },
    ],
    [
      data({ usage: { ...usage, cost: 0.0012, prompt_tokens_details: { cached_tokens: 50, cache_write_tokens: 30 } } }),
      { input: 20, output: 20, cacheRead: 50, cacheWrite: 30, billed: "1200000000" },
    ],
    [data({ usage: { ...usage, cost: -1 } }), { input: 100, output: 20 }],
  ])("chat %#", async (frame, expected) => {
    expect((await decode("chat", [delta({ content: "Hi" }), END, frame])).body.usage).toEqual(expected);
  });

  test("a count from before the stream broke is not final", async () => {
    expect((await decode("chat", [delta({ content: "Hi" }, { usage })])).body.usage).toBeUndefined();
    expect((await decode("messages", (await framesFor("messages", ANSWER)).slice(0, 4))).body.usage).toBeUndefined();
  });

  test("messages: an hour's cache has its own count", async () => {
    const counts = {
      input_tokens: 5,
      cache_creation_input_tokens: 30,
      cache_creation: { ephemeral_1h_input_tokens: 10 },
    };
    const [, ...frames] = await framesFor("messages", { text: "Hi", usage: { input: 0, output: 7 } });
    const { body } = await decode("messages", [data({ type: "message_start", message: { usage: counts } }), ...frames]);
    expect(body.usage).toEqual({ input: 5, output: 7, cacheWrite: 20, cacheWriteHour: 10 });
  });

  test("gemini: thoughts are output", async () => {
    const usageMetadata = {
      promptTokenCount: 100,
      cachedContentTokenCount: 60,
      candidatesTokenCount: 5,
      thoughtsTokenCount: 15,
    };
    const frame = data({ candidates: [{ content: { parts: [{ text: "Hi" }] }, finishReason: "STOP" }], usageMetadata });
    expect((await decode("gemini", [frame])).body.usage).toEqual({ input: 40, output: 20, cacheRead: 60 });
  });
});

describe("reasoning goes back as it came", () => {
  async function replayed(api: string, frames: (string | Uint8Array)[], quirks = {}) {
    const route = routeFor(api, { quirks });
    const body = await bodyOf(route, [user("Hi"), reply(route, (await decode(api, frames)).body.parts), result("3.1")]);
    return (
      body.input?.slice(1) ??
      (body.messages ?? body.contents).find(({ role }: any) => role === "assistant" || role === "model")
    );
  }
  const LS = calls(piece("a", "ls", ""));

  test.each(["reasoning_content", "reasoning"])("chat: in %s", async (field) => {
    const message = await replayed("chat", [delta({ [field]: "Hm" }), LS, END]);
    expect(message).toMatchObject({ [field]: "Hm", tool_calls: [{ id: "a", function: { arguments: "{}" } }] });
  });

  test("chat: where a quirk says, and even when there was none", async () => {
    const quirks = { reasoningField: "reasoning_content", reasoningRequired: true };
    expect(await replayed("chat", [delta({ reasoning: "Hm" }), LS, END], quirks)).toMatchObject({
      reasoning_content: "Hm",
    });
    expect(await replayed("chat", [LS, END], quirks)).toMatchObject({ reasoning_content: "" });
    expect(
      JSON.stringify(await replayed("chat", [delta({ reasoning: "Hm" }), LS, END], { reasoningField: false })),
    ).not.toContain("Hm");
  });

  test("chat: a gateway's blocks, and a signature on its call", async () => {
    const block = { type: "reasoning.text", index: 0 };
    const extra_content = { google: { thought_signature: "a-b_c" } };
    const pieces = [{ text: "H" }, { text: "m" }, { signature: "S" }].map((more) =>
      delta({ reasoning_details: [{ ...block, ...more }] }),
    );
    const message = await replayed("chat", [
      ...pieces,
      calls({ ...piece("a", "ls", ""), extra_content }, piece("b", "ls", "", 1)),
      END,
    ]);
    expect(message.reasoning_details).toEqual([{ ...block, text: "Hm", signature: "S" }]);
    expect(message.tool_calls.map((call: any) => call.extra_content)).toEqual([extra_content, undefined]);
  });

  test("messages: empty and redacted blocks stay whole and in order", async () => {
    const blocks = [
      { type: "thinking", thinking: "", signature: "one" },
      { type: "redacted_thinking", data: "two" },
      { type: "thinking", thinking: "Hm", signature: "three" },
      { type: "tool_use", id: "a", name: "ls", input: {} },
    ];
    const frames = blocks.map((content_block, index) => data({ type: "content_block_start", index, content_block }));
    const end = data({ type: "message_delta", delta: { stop_reason: "tool_use" } });
    expect((await replayed("messages", [...frames, end])).content).toEqual(blocks);
  });

  test("gemini: a signature stays on its part, and a batch stays one message", async () => {
    const parts = [
      { text: "So" },
      { text: "", thoughtSignature: "x_y" },
      { functionCall: { id: "a", name: "ls", args: {} }, thoughtSignature: "a-b_c" },
      { functionCall: { id: "b", name: "ls", args: {} } },
    ];
    const frames = parts.map((part) => data({ candidates: [{ content: { parts: [part] } }] }));
    expect((await replayed("gemini", [...frames, data({ candidates: [{ finishReason: "STOP" }] })])).parts).toEqual(
      parts,
    );
  });

  test("responses: encrypted, with the item that it led to", async () => {
    expect(
      (await replayed("responses", await framesFor("responses", { ...ANSWER, text: "" }))).slice(0, 2),
    ).toMatchObject([
      { type: "reasoning", id: "rs_r0", encrypted_content: expect.any(String), summary: [{ text: "Hm…" }] },
      { type: "function_call", id: "fc_call_0_0", call_id: "call_0_0" },
    ]);
  });

  test("converse: with its signature", async () => {
    const [thought] = (await replayed("converse", await framesFor("converse", ANSWER))).content;
    expect(thought).toEqual({ reasoningContent: { reasoningText: { text: "Hm…", signature: btoa("signed r0") } } });
  });
});

test("responses: items with no index, as llama.cpp streams them, count once each and show as they come", async () => {
  const said = { type: "message", id: "msg_1", content: [{ type: "output_text", text: "Hi" }] };
  const called = ["a", "b"].map((id) => ({ type: "function_call", call_id: id, name: "read", arguments: `"${id}"` }));
  const shown: string[] = [];
  const decoder = (await codecFor("responses")).decoder(({ text }) => shown.push(text));
  const events = [
    { type: "response.output_item.added", item: { ...said, content: [] } },
    { type: "response.output_text.delta", item_id: "msg_1", delta: "Hi" },
    ...called.flatMap((item) => [
      { type: "response.output_item.added", item: { ...item, arguments: "" } },
      { type: "response.function_call_arguments.delta", item_id: item.call_id, delta: item.arguments },
    ]),
    ...[said, ...called].map((item) => ({ type: "response.output_item.done", item })),
    { type: "response.completed", response: { status: "completed", output: [said, ...called] } },
  ];
  for (const event of events) decoder.push(Buffer.from(data(event)));
  expect(shown).toEqual(["Hi", '"a"', '"b"']);
  expect(decoder.end().body).toMatchObject({
    parts: [{ text: "Hi" }, { id: "a", args: '"a"' }, { id: "b", args: '"b"' }],
  });
});
