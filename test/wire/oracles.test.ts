// The vendors' own SDKs read the same streams, and must find what the codecs find.
import Anthropic from "@anthropic-ai/sdk";
import { GoogleGenAI } from "@google/genai";
import OpenAI from "openai";
import { describe, expect, onTestFinished, test } from "vitest";
import { inputTokens } from "../../src/core/index.ts";
import { endpointOf } from "../../src/plugin/exchange.ts";
import { framesFor, scriptedModel } from "../../src/testing/index.ts";
import { codecFor } from "../../src/wire/index.ts";
import { decode, routeFor } from "./support.ts";

const messages = [{ role: "user" as const, content: "Hi" }];

const ORACLES = {
  async chat(baseURL: string) {
    const { choices, usage } = await new OpenAI({ baseURL, apiKey: "k" }).chat.completions
      .stream({ model: "m", messages })
      .finalChatCompletion();
    const { content, tool_calls = [] } = choices[0].message;
    const calls = tool_calls.map((call: any) => [call.function.name, JSON.parse(call.function.arguments)]);
    return { text: content ?? "", calls, tokens: [usage?.prompt_tokens, usage?.completion_tokens] };
  },
  async responses(baseURL: string) {
    const { output, usage } = await new OpenAI({ baseURL, apiKey: "k" }).responses
      .stream({ model: "m", input: "Hi" })
      .finalResponse();
    const text = output.flatMap((item: any) => (item.type === "message" ? item.content[0].text : [])).join("");
    const calls = output.flatMap((item) =>
      item.type === "function_call" ? [[item.name, JSON.parse(item.arguments)]] : [],
    );
    return { text, calls, tokens: [usage?.input_tokens, usage?.output_tokens] };
  },
  async messages(url: string) {
    const client = new Anthropic({ baseURL: url.replace("/v1", ""), apiKey: "k" });
    const { content, usage } = await client.messages.stream({ model: "m", max_tokens: 9, messages }).finalMessage();
    const text = content.map((block) => (block.type === "text" ? block.text : "")).join("");
    const calls = content.flatMap((block) => (block.type === "tool_use" ? [[block.name, block.input]] : []));
    return { text, calls, tokens: [usage.input_tokens + (usage.cache_read_input_tokens ?? 0), usage.output_tokens] };
  },
  async gemini(url: string) {
    const client = new GoogleGenAI({
      vertexai: false,
      apiKey: "k",
      httpOptions: { baseUrl: url.replace("/v1", ""), apiVersion: "v1" },
    });
    const found = { text: "", calls: [] as unknown[], tokens: [] as unknown[] };
    for await (const chunk of await client.models.generateContentStream({ model: "m", contents: "Hi" })) {
      if (chunk.functionCalls) found.calls.push(...chunk.functionCalls.map(({ name, args }) => [name, args]));
      else found.text += chunk.text ?? "";
      found.tokens = [chunk.usageMetadata?.promptTokenCount, chunk.usageMetadata?.candidatesTokenCount];
    }
    return found;
  },
};

describe.each(Object.keys(ORACLES) as (keyof typeof ORACLES)[])("%s", (api) => {
  test.each([
    { text: "Né 😀\n\ndata: [DONE]" },
    { reasoning: "Hm", text: "Two calls", calls: [{ name: "a", args: { deep: [{ x: '"\\' }] } }, { name: "b" }] },
    { text: "Cut sho", stop: "length" as const },
  ])("%j", async (answer) => {
    const frames = await framesFor(api, { ...answer, usage: { input: 11, output: 5, cacheRead: 7 } });
    const model = await scriptedModel([{ frames }]);
    onTestFinished(model.close);
    const { parts, usage } = (await decode(api, frames)).body;
    expect({
      text: parts.map((part: any) => (part.type === "text" ? part.text : "")).join(""),
      calls: parts.flatMap((part: any) => (part.type === "call" ? [[part.name, JSON.parse(part.args)]] : [])),
      tokens: [inputTokens(usage), usage.output],
    }).toEqual(await ORACLES[api](model.url));

    const codec = await codecFor(api);
    const { pathname, search } = endpointOf(routeFor(api, { baseUrl: model.url }), codec);
    expect(model.requests[0].path).toBe(pathname + search);
  });
});
