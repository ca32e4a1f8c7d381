// What each provider demands of a request, stated apart from the codecs.
import assert from "node:assert/strict";

interface Turn {
  role: string;
  /** In order. */
  blocks: { text?: string; call?: string; name?: string; args?: unknown; result?: string; signed?: boolean }[];
}

const list = (content: any): any[] => (typeof content === "string" ? [{ text: content }] : (content ?? []));

/** Joins neighbours of one role, for protocols that spread a turn over several items. */
function joined(turns: Turn[]): Turn[] {
  const all: Turn[] = [];
  for (const turn of turns) {
    if (all.at(-1)?.role === turn.role) all.at(-1)?.blocks.push(...turn.blocks);
    else all.push(turn);
  }
  return all;
}

const READERS: Record<string, (body: any) => Turn[]> = {
  chat: ({ messages }) =>
    joined(
      messages.slice(1).map((message: any, at: number) => {
        if (message.role === "tool")
          return { role: "user", blocks: [{ result: message.tool_call_id, text: message.content }] };
        assert(message.role !== "assistant" || messages[at].role !== "assistant", "two replies in a row");
        const calls = (message.tool_calls ?? []).map(({ id, function: f }: any) => ({
          call: id,
          name: f.name,
          args: JSON.parse(f.arguments),
        }));
        return { role: message.role, blocks: [...list(message.content), ...calls] };
      }),
    ),
  responses: ({ input }) =>
    joined(
      input.map((item: any, at: number) => {
        if (item.type === "function_call_output")
          return { role: "user", blocks: [{ result: item.call_id, text: list(item.output)[0].text }] };
        if (item.type === "function_call")
          return {
            role: "assistant",
            blocks: [{ call: item.call_id, name: item.name, args: JSON.parse(item.arguments) }],
          };
        if (item.type !== "reasoning") return { role: item.role, blocks: list(item.content) };
        assert(item.encrypted_content && input[at + 1].role !== "user", "reasoning that is stored, or leads nowhere");
        return { role: "assistant", blocks: [{}] };
      }),
    ),
  messages: ({ messages, max_tokens }) => {
    assert(max_tokens > 0);
    return messages.map(({ role, content }: any) => ({
      role,
      blocks: content.map((block: any) => {
        if (block.type === "thinking") assert(block.signature, "unsigned thinking");
        if (block.type === "tool_use") return { call: block.id, name: block.name, args: block.input };
        return block.type === "tool_result" ? { result: block.tool_use_id, text: list(block.content)[0].text } : block;
      }),
    }));
  },
  gemini: ({ contents }) =>
    joined(
      contents.map(({ role, parts }: any, at: number) => {
        const calls = parts.filter((part: any) => part.functionCall);
        if (calls.length) {
          assert(calls[0].thoughtSignature, "an unsigned call");
          assert.deepEqual(
            contents[at + 1].parts.map((part: any) => part.functionResponse.name),
            calls.map((part: any) => part.functionCall.name),
          );
        }
        const blocks = parts.map(({ functionCall: call, functionResponse: answer, text, thoughtSignature }: any) =>
          call
            ? { call: call.id, name: call.name, args: call.args }
            : { result: answer?.id, text, signed: !!thoughtSignature },
        );
        return { role: role === "model" ? "assistant" : role, blocks };
      }),
    ),
  converse: ({ messages, toolConfig }) =>
    messages.map(({ role, content }: any) => ({
      role,
      blocks: content.map(({ toolUse, toolResult, text }: any) => {
        assert(toolConfig || !(toolUse || toolResult), "calls with no tools declared");
        if (toolUse) return { call: toolUse.toolUseId, name: toolUse.name, args: toolUse.input };
        return { result: toolResult?.toolUseId, text: toolResult?.content[0].text ?? text };
      }),
    })),
};

export function checkRules(api: string, bytes: Uint8Array): void {
  const body = JSON.parse(new TextDecoder("utf-8", { fatal: true }).decode(bytes), (_, value) => {
    assert(typeof value !== "string" || value.isWellFormed(), "half a surrogate pair");
    return value;
  });
  const turns = READERS[api](body);
  assert(turns.length % 2, "it must start and end with the user");
  const ids = new Set();
  let open: string[] = [];
  for (const [at, { role, blocks }] of turns.entries()) {
    assert.equal(role, at % 2 ? "assistant" : "user");
    assert(blocks.length, "an empty message");
    assert.deepEqual(
      blocks.slice(0, open.length).map(({ result }) => result),
      open,
      "results must come first, in order",
    );
    assert(!blocks.slice(open.length).some(({ result }) => result), "a result with no call");
    open = blocks.flatMap(({ call }) => call ?? []);
    for (const { text, signed, call, name, args } of blocks) {
      assert(text === undefined || signed || text.trim(), "blank text");
      if (call === undefined) continue;
      assert.match(call, api === "chat" ? /^[\w.:-]{1,40}$/ : /^[\w-]{1,40}$/);
      assert.match(name as string, /^[\w-]{1,64}$/);
      assert(!ids.has(call) && ids.add(call), "an id used twice");
      assert.equal(Object.getPrototypeOf(args), Object.prototype);
    }
  }
}
