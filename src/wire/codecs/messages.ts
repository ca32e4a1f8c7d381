// Anthropic's Messages. The last block is left open, so that the cache marker can follow it at the end of the body.
import type { ContentBlock, Message, MessageStreamEvent, StopReason } from "@anthropic-ai/sdk/resources/messages";
import type { Part, Reply } from "../../core/events.ts";
import { USUAL_OUTPUT } from "../../core/ledger.ts";
import type { Route } from "../../core/route.ts";
import type { Codec, WireImage, WireMessage, WirePart } from "../codec.ts";
import { Assembly, eventDecoder } from "../decode.ts";
import { type Inspector, inspect } from "../inspect.ts";
import { asCount, asText, closing, type Fields, isObject, json, opened } from "../json.ts";
import { nativeSchema, pathOf, quirksOf, withQuirks } from "../quirks.ts";
import { turn } from "./blocks.ts";

const THINKING = {
  on: { thinking: { type: "enabled", budget_tokens: "$budget" } },
  off: { thinking: { type: "disabled" } },
};

function cacheControl(route: Route): object | undefined {
  const { cache = true } = quirksOf(route);
  return cache ? { type: "ephemeral", ttl: cache === "hour" ? "1h" : undefined } : undefined;
}

const content = (text: string, images: WireImage[]): object[] => [
  ...(text ? [{ type: "text", text }] : []),
  ...images.map(({ mediaType, base64 }) => ({
    type: "image",
    source: { type: "base64", media_type: mediaType, data: base64 },
  })),
];

function replyBlock(part: WirePart, rebound: boolean, route: Route): string | [] {
  if (part.type === "call")
    return `${opened({ type: "tool_use", id: part.id, name: part.name })},"input":${part.args}}`;
  if (part.type === "text") return part.text.trim() ? json({ type: "text", text: part.text }) : [];
  const { signature = "", redacted } = isObject(part.opaque) ? part.opaque : ({} as Fields);
  if (signature || redacted ? rebound : !quirksOf(route).unsignedReasoning) return [];
  return json(
    redacted ? { type: "redacted_thinking", data: redacted } : { type: "thinking", thinking: part.text, signature },
  );
}

function blocks(message: WireMessage, route: Route): string[] {
  if (message.role === "user") return content(message.text, message.images).map(json);
  if (message.role === "assistant") return message.parts.flatMap((part) => replyBlock(part, message.rebound, route));
  return message.results.map(({ id, failed, text, images }) =>
    json({
      type: "tool_result",
      tool_use_id: id,
      // An error may hold only text.
      is_error: (failed && !images.length) || undefined,
      content: images.length ? content(text, images) : text,
    }),
  );
}

const STOPS = new Map<StopReason, Reply["stop"]>([
  ["max_tokens", "length"],
  ["model_context_window_exceeded", "length"],
  ["refusal", "refused"],
]);

const decoder: Codec["decoder"] = (onDelta) => {
  const reply = new Assembly(onDelta);
  const open = new Map<number, Part>();
  const counts: Fields = {};

  // Each count is a running total, and a later event may leave one out or send it as zero.
  function note(usage: object | undefined): void {
    for (const [name, value] of Object.entries(usage ?? {})) if (value) counts[name] = value;
  }

  function count(): void {
    const hour = asCount(isObject(counts.cache_creation) && counts.cache_creation.ephemeral_1h_input_tokens);
    reply.count({
      input: counts.input_tokens,
      output: counts.output_tokens,
      cacheRead: counts.cache_read_input_tokens,
      cacheWrite: asCount(counts.cache_creation_input_tokens) - hour,
      cacheWriteHour: hour,
    });
  }

  function start(index: number, block: ContentBlock): void {
    const add = (part: Part, text?: string) => {
      open.set(index, reply.add(part));
      reply.extend(part, text);
    };
    if (block.type === "text") add({ type: "text", text: "" }, block.text);
    else if (block.type === "redacted_thinking") add({ type: "reasoning", text: "", opaque: { redacted: block.data } });
    else if (block.type === "thinking") {
      add(
        { type: "reasoning", text: "", opaque: block.signature ? { signature: block.signature } : undefined },
        block.thinking,
      );
    } else if (block.type === "tool_use") {
      // Some gateways send the whole input here.
      const input = isObject(block.input) && Object.keys(block.input).length ? json(block.input) : "";
      add({ type: "call", id: asText(block.id) || undefined, name: asText(block.name), args: "" }, input);
    }
  }

  function extend({ index, delta }: MessageStreamEvent & { type: "content_block_delta" }): void {
    const part = open.get(index);
    if (!part) return;
    if (delta.type === "text_delta") reply.extend(part, delta.text);
    else if (delta.type === "thinking_delta") reply.extend(part, delta.thinking);
    else if (delta.type === "input_json_delta") reply.extend(part, delta.partial_json);
    else if (delta.type === "signature_delta" && delta.signature) {
      part.opaque = { signature: asText(isObject(part.opaque) && part.opaque.signature) + delta.signature };
    }
  }

  function stop(reason: StopReason | null | undefined, usage: object | undefined): void {
    note(usage);
    if (reason) reply.stop = STOPS.get(reason) ?? "end";
    if (reply.stop && usage) count();
    // Anthropic says to discard such a reply, and to run none of its calls.
    if (reason === "schema_enforcement_failed")
      reply.fail({ code: "incomplete", message: `The reply ended with ${reason}.` });
  }

  return eventDecoder<MessageStreamEvent | Message>(reply, (event) => {
    if (event.type === "message_start") note(event.message.usage);
    else if (event.type === "content_block_start") start(event.index, event.content_block);
    else if (event.type === "content_block_delta") extend(event);
    else if (event.type === "message_stop") reply.settled = true;
    else if (event.type === "message_delta") stop(event.delta?.stop_reason, event.usage);
    else if (event.type === "message") {
      for (const [index, block] of event.content.entries()) start(index, block);
      stop(event.stop_reason, event.usage);
    }
  });
};

function inspectBlocks(value: unknown, look: Inspector): void {
  for (const block of look.list(value)) {
    const type = look.type(block.type, "text image tool_use tool_result thinking redacted_thinking");
    if (type === "image") look.image(look.object(block.source, "type media_type data").data);
    else if (type === "tool_result") inspectBlocks(block.content, look);
  }
}

const FIELDS = `model system tools tool_choice messages stream max_tokens thinking output_config cache_control
  temperature top_p top_k stop_sequences metadata anthropic_version`;

export const codec: Codec = {
  path: (route) => pathOf(route, /\/v\d\w*\/*(\?|$)/.test(route.baseUrl) ? "/messages" : "/v1/messages"),
  // Anthropic keeps each version as it was, and this is the one that compatible servers speak too.
  headers: { "anthropic-version": "2023-06-01" },
  keyHeader: "x-api-key",

  open({ route, system, tools }) {
    const declared = tools.map(({ name, description, parameters }) => ({
      name,
      description,
      input_schema: parameters,
    }));
    const head = json({
      tools: declared.length ? declared : undefined,
      system: system ? [{ type: "text", text: system, cache_control: cacheControl(route) }] : undefined,
      messages: [],
    });
    return head.slice(0, -"]}".length);
  },

  message: (message, previous, { route }) =>
    (previous ? "}" : "") + turn(message.role, previous) + blocks(message, route).join().slice(0, -1),

  mark: ({ route }) => closing({ cache_control: cacheControl(route) }).slice(0, -1),

  close({ route }, maxOutput = route.maxOutput ?? USUAL_OUTPUT) {
    const schema = nativeSchema(route);
    const output_config = schema && { format: { type: "json_schema", schema } };
    const fields = { model: route.model, stream: true, output_config, max_tokens: maxOutput };
    return `}]}]${closing(withQuirks(route, fields, THINKING, maxOutput))}`;
  },

  decoder,

  inspect: (body) =>
    inspect(body, FIELDS, (request, look) => {
      look.cap(request.max_tokens);
      for (const tool of look.list(request.tools)) look.type(tool.type ?? "custom", "custom");
      inspectBlocks(request.system, look);
      for (const message of look.list(request.messages)) inspectBlocks(message.content, look);
    }),
};
