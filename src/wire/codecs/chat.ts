// OpenAI's chat completions, which most other servers speak too.
import type { Codec, WireImage, WireMessage } from "../codec.ts";
import { inspect } from "../inspect.ts";
import { asText, closing, type Fields, isObject, json, opened } from "../json.ts";
import { nativeSchema, pathOf, type Quirks, quirksOf, withQuirks } from "../quirks.ts";
import { decoder } from "./chat-stream.ts";

const THINKING = { on: { reasoning_effort: "$effort" }, off: { reasoning_effort: "none" } };

function user(text: string, images: WireImage[]): object {
  if (!images.length) return { role: "user", content: text };
  const pictures = images.map(({ mediaType, base64 }) => ({
    type: "image_url",
    image_url: { url: `data:${mediaType};base64,${base64}` },
  }));
  return { role: "user", content: text ? [{ type: "text", text }, ...pictures] : pictures };
}

function assistant({ parts, rebound }: WireMessage & { role: "assistant" }, quirks: Quirks): Fields {
  const message: Fields = { role: "assistant", content: null };
  const calls: Fields[] = [];
  if (quirks.reasoningRequired) message[quirks.reasoningField || "reasoning_content"] = "";
  for (const part of parts) {
    if (part.type === "call") {
      const placeholder = calls.length ? undefined : quirks.placeholderSignature;
      const extra_content = part.opaque ?? (placeholder && { google: { thought_signature: placeholder } });
      calls.push({ id: part.id, type: "function", function: { name: part.name, arguments: part.args }, extra_content });
    } else if (part.type === "text") {
      if (part.text.trim()) message.content = asText(message.content) + part.text;
    } else if (quirks.reasoningField !== false) {
      const { field, details } = isObject(part.opaque) ? part.opaque : ({} as Fields);
      const name = quirks.reasoningField ?? asText(field);
      if (details) message.reasoning_details = rebound ? undefined : details;
      else if (name) message[name] = asText(message[name]) + part.text;
    }
  }
  if (calls.length) message.tool_calls = calls;
  return message;
}

function messagesFor(message: WireMessage, afterResults: boolean, quirks: Quirks): object[] {
  if (message.role === "assistant") return [assistant(message, quirks)];
  const bridge = quirks.userAfterResult === false ? [{ role: "assistant", content: "I have the results." }] : [];
  if (message.role === "user") return [...(afterResults ? bridge : []), user(message.text, message.images)];
  const results = message.results.map(({ id, name, text }) => ({
    role: "tool",
    tool_call_id: id,
    name: quirks.resultName ? name : undefined,
    content: text,
  }));
  // A tool message holds only text.
  const images = message.results.flatMap((result) => result.images);
  return images.length ? [...results, ...bridge, user("The images from those tool results:", images)] : results;
}

const FIELDS = `model messages tools tool_choice parallel_tool_calls stream stream_options store max_tokens
  max_completion_tokens n temperature top_p stop seed response_format reasoning_effort reasoning thinking
  enable_thinking chat_template_kwargs cache_control prompt_cache_key user`;
const MESSAGE_FIELDS = `role content name tool_calls tool_call_id reasoning reasoning_content reasoning_text
  reasoning_details`;

export const codec: Codec = {
  path: (route) => pathOf(route, "/chat/completions"),
  callIds: /^[\w.:-]{1,40}$/,

  open({ route, system, tools }) {
    const declared = tools.length ? tools.map((tool) => ({ type: "function", function: tool })) : undefined;
    const first = system && `${json({ role: quirksOf(route).systemRole ?? "system", content: system })},`;
    return `${opened({ model: route.model, tools: declared })},"messages":[${first}`;
  },

  message: (message, previous, { route }) =>
    (previous ? "," : "") +
    messagesFor(message, previous === "results", quirksOf(route))
      .map(json)
      .join(),

  close({ route }, maxOutput) {
    const schema = nativeSchema(route);
    const fields = {
      stream: true,
      stream_options: { include_usage: true },
      response_format: schema && { type: "json_schema", json_schema: { name: "answer", schema } },
      [quirksOf(route).outputLimitField ?? "max_tokens"]: maxOutput,
    };
    return `]${closing(withQuirks(route, fields, THINKING, maxOutput))}`;
  },

  decoder,

  inspect: (body) =>
    inspect(body, FIELDS, (request, look) => {
      look.cap(request.max_tokens, request.max_completion_tokens);
      if ((request.n ?? 1) !== 1) look.refuse("it asks for several choices");
      for (const tool of look.list(request.tools)) look.type(tool.type, "function");
      for (const message of look.list(request.messages)) {
        for (const part of look.list(look.object(message, MESSAGE_FIELDS).content)) {
          if (look.type(part.type, "text image_url") === "image_url") {
            look.image(look.object(part.image_url, "url detail").url);
          }
        }
      }
    }),
};
