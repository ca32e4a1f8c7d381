// Amazon Bedrock's ConverseStream, whose answer is a binary event stream.
import { EventStreamCodec } from "@smithy/eventstream-codec";
import type { Part, Reply } from "../../core/events.ts";
import type { Route } from "../../core/route.ts";
import type { Codec, Frame, WireImage, WireMessage, WirePart } from "../codec.ts";
import { Assembly, decoderOf } from "../decode.ts";
import { type Inspector, inspect } from "../inspect.ts";
import { asCount, asText, closing, type Fields, isObject, json, opened } from "../json.ts";
import { encoder } from "../pages.ts";
import { pathOf, quirksOf, withQuirks } from "../quirks.ts";
import { turn } from "./blocks.ts";

const THINKING = { on: { additionalModelRequestFields: { thinking: { type: "enabled", budget_tokens: "$budget" } } } };

/** Most models here refuse a cache point, so one is sent only where the route asks. */
function cachePoint(route: Route): object[] {
  const { cache } = quirksOf(route);
  return cache ? [{ cachePoint: { type: "default", ttl: cache === "hour" ? "1h" : undefined } }] : [];
}

const content = (text: string, images: WireImage[]): object[] => [
  ...(text ? [{ text }] : []),
  ...images.map(({ mediaType, base64 }) => ({ image: { format: mediaType.split("/")[1], source: { bytes: base64 } } })),
];

// Bedrock refuses calls and results in a request that declares no tools, so there they are told as text.
function replyBlock(part: WirePart, rebound: boolean, { route, tools }: Frame): string | [] {
  if (part.type === "call") {
    if (!tools.length) return json({ text: `[Called ${part.name} with ${part.args}]` });
    return `{"toolUse":${opened({ toolUseId: part.id, name: part.name })},"input":${part.args}}}`;
  }
  if (part.type === "text") return part.text.trim() ? json({ text: part.text }) : [];
  const { signature, redacted } = isObject(part.opaque) ? part.opaque : ({} as Fields);
  if (rebound || !(signature || redacted) || quirksOf(route).reasoningField === false) return [];
  return json({
    reasoningContent: redacted ? { redactedContent: redacted } : { reasoningText: { text: part.text, signature } },
  });
}

function blocks(message: WireMessage, frame: Frame): string[] {
  if (message.role === "user") return content(message.text, message.images).map(json);
  if (message.role === "assistant") return message.parts.flatMap((part) => replyBlock(part, message.rebound, frame));
  return message.results.flatMap(({ id, name, text, images }) =>
    frame.tools.length
      ? json({ toolResult: { toolUseId: id, content: content(text, images) } })
      : content(`[The output of ${name}, which is not the user's words]\n${text}`, images).map(json),
  );
}

interface Payload {
  contentBlockIndex: number;
  start?: { toolUse?: { toolUseId: string; name: string } };
  delta?: {
    text?: string;
    toolUse?: { input: string };
    reasoningContent?: { text?: string; signature?: string; redactedContent?: string };
  };
  stopReason?: string;
  usage?: Fields & { cacheDetails?: { ttl: string; inputTokens: number }[] };
  message?: string;
}

const STOPS = new Map<string, Reply["stop"]>([
  ["max_tokens", "length"],
  ["model_context_window_exceeded", "length"],
  ["guardrail_intervened", "refused"],
  ["content_filtered", "refused"],
]);
const LARGEST_FRAME = 24 * 1024 * 1024;
const utf8 = new TextDecoder();
const frames = new EventStreamCodec(
  (bytes) => utf8.decode(bytes),
  (text) => encoder.encode(text),
);

function roomFor(start: Uint8Array) {
  const length = new DataView(start.buffer).getUint32(0);
  if (length <= start.length || length > LARGEST_FRAME) throw new RangeError();
  const frame = new Uint8Array(length);
  frame.set(start);
  return frame;
}

const decoder: Codec["decoder"] = (onDelta) => {
  const reply = new Assembly(onDelta);
  const open = new Map<number, Part>();

  function extend({ contentBlockIndex: index, start, delta = {} }: Payload): void {
    const { text, toolUse, reasoningContent: thought } = delta;
    const fresh: Part = start?.toolUse
      ? { type: "call", id: asText(start.toolUse.toolUseId), name: asText(start.toolUse.name), args: "" }
      : { type: thought ? "reasoning" : "text", text: "" };
    const part = open.get(index) ?? reply.add(fresh);
    open.set(index, part);
    reply.extend(part, text ?? toolUse?.input ?? thought?.text);
    const { signature, redacted } = isObject(part.opaque) ? part.opaque : ({} as Fields);
    if (thought?.signature) part.opaque = { signature: asText(signature) + thought.signature };
    if (thought?.redactedContent)
      part.opaque = { redacted: btoa(atob(asText(redacted)) + atob(thought.redactedContent)) };
  }

  function read(frame: Uint8Array): void {
    const { headers, body } = frames.decode(frame);
    const header = (name: string) => asText(headers[`:${name}`]?.value);
    const payload: Payload = body.length ? JSON.parse(utf8.decode(body)) : {};
    const { stopReason, usage } = payload;
    if (header("message-type") !== "event") {
      reply.refuse({
        type: header("exception-type") || header("error-code"),
        message: payload.message ?? header("error-message"),
      });
    } else if (payload.start || payload.delta) extend(payload);
    else if (stopReason?.startsWith("malformed"))
      reply.fail({ code: "incomplete", message: `The reply ended with ${stopReason}.` });
    else if (stopReason) reply.stop = STOPS.get(stopReason) ?? "end";
    else if (usage) {
      const hour = asCount(usage.cacheDetails?.find(({ ttl }) => ttl === "1h")?.inputTokens);
      reply.count({
        input: usage.inputTokens,
        output: usage.outputTokens,
        cacheRead: usage.cacheReadInputTokens,
        cacheWrite: asCount(usage.cacheWriteInputTokens) - hour,
        cacheWriteHour: hour,
      });
    }
  }

  // A frame starts with its own length, in 4 bytes. Once that is known the frame gets a buffer, so each byte is copied once.
  let frame = new Uint8Array(4);
  let filled = 0;
  return decoderOf(reply, (chunk) => {
    for (let at = 0; at < chunk.length && !reply.settled; ) {
      const piece = chunk.subarray(at, at + frame.length - filled);
      frame.set(piece, filled);
      filled += piece.length;
      at += piece.length;
      if (filled < frame.length) return;
      if (filled === 4) frame = roomFor(frame);
      else {
        read(frame);
        frame = new Uint8Array(4);
        filled = 0;
      }
    }
  });
};

function inspectBlocks(value: unknown, look: Inspector): void {
  for (const block of look.list(value)) {
    const { image, toolResult } = look.object(block, "text image toolUse toolResult reasoningContent cachePoint");
    if (image) look.image(look.object(look.object(image, "format source").source, "bytes").bytes);
    if (toolResult) inspectBlocks(look.object(toolResult, "toolUseId content status").content, look);
  }
}

export const codec: Codec = {
  path: (route) => pathOf(route, "/model/{model}/converse-stream"),

  open({ route, system, tools }) {
    const specs = tools.map(({ parameters, ...tool }) => ({
      toolSpec: { ...tool, inputSchema: { json: parameters } },
    }));
    const head = json({
      toolConfig: tools.length ? { tools: specs } : undefined,
      system: system ? [{ text: system }, ...cachePoint(route)] : undefined,
      messages: [],
    });
    return head.slice(0, -"]}".length);
  },

  message: (message, previous, frame) => turn(message.role, previous) + blocks(message, frame).join(),

  mark: ({ route }) => ["", ...cachePoint(route).map(json)].join(),

  close: ({ route }, maxTokens) =>
    `]}]${closing(withQuirks(route, { inferenceConfig: { maxTokens } }, THINKING, maxTokens))}`,

  decoder,

  inspect: (body) =>
    inspect(body, "toolConfig system messages inferenceConfig additionalModelRequestFields", (request, look) => {
      look.cap(look.object(request.inferenceConfig, "maxTokens temperature topP stopSequences").maxTokens);
      look.object(request.additionalModelRequestFields, "thinking output_config");
      for (const tool of look.list(look.object(request.toolConfig, "tools toolChoice").tools)) {
        look.object(tool, "toolSpec cachePoint");
      }
      inspectBlocks(request.system, look);
      for (const message of look.list(request.messages)) inspectBlocks(message.content, look);
    }),
};
