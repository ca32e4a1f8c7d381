// OpenAI's Responses, with nothing stored at the provider: reasoning travels back encrypted.
import type { Response, ResponseOutputItem, ResponseStreamEvent } from "openai/resources/responses/responses";
import type { Part } from "../../core/events.ts";
import type { Codec, WireImage, WireMessage, WirePart } from "../codec.ts";
import { Assembly, eventDecoder } from "../decode.ts";
import { inspect } from "../inspect.ts";
import { asCount, asText, closing, type Fields, isObject, json, objectsIn, opened } from "../json.ts";
import { nativeSchema, pathOf, withQuirks } from "../quirks.ts";

const THINKING = { on: { reasoning: { effort: "$effort", summary: "auto" } }, off: { reasoning: { effort: "none" } } };

const content = (text: string, images: WireImage[]): object[] => [
  ...(text ? [{ type: "input_text", text }] : []),
  ...images.map(({ mediaType, base64 }) => ({
    type: "input_image",
    detail: "auto",
    image_url: `data:${mediaType};base64,${base64}`,
  })),
];

const keptWith = ({ opaque }: WirePart): Fields => (isObject(opaque) ? opaque : {});

function replyItems(all: WirePart[]): object[] {
  const usable = all.filter((part) => part.type === "call" || (part.type === "text" ? part.text.trim() : part.opaque));
  // Reasoning is refused without the item that it led to, and an item's id without the reasoning before it.
  const parts = usable.slice(0, usable.findLastIndex((part) => part.type !== "reasoning") + 1);
  const linked = parts.some((part) => part.type === "reasoning");
  return parts.map((part) => {
    const { id: own, phase, encrypted_content } = keptWith(part);
    const id = linked ? own : undefined;
    if (part.type === "call")
      return { type: "function_call", id, call_id: part.id, name: part.name, arguments: part.args };
    const { text } = part;
    if (part.type === "reasoning") {
      return { type: "reasoning", id, summary: text ? [{ type: "summary_text", text }] : [], encrypted_content };
    }
    if (!id) return { role: "assistant", phase, content: text };
    const said = [{ type: "output_text", text, annotations: [] }];
    return { type: "message", id, role: "assistant", status: "completed", phase, content: said };
  });
}

function items(message: WireMessage): object[] {
  if (message.role === "user") return [{ role: "user", content: content(message.text, message.images) }];
  if (message.role === "assistant") return replyItems(message.parts);
  return message.results.map(({ id, text, images }) => ({
    type: "function_call_output",
    call_id: id,
    output: images.length ? content(text, images) : text,
  }));
}

const joined = (pieces: unknown, separator: string) =>
  objectsIn(pieces)
    .map((piece) => asText(piece.text ?? piece.refusal))
    .join(separator);

const decoder: Codec["decoder"] = (onDelta) => {
  const reply = new Assembly(onDelta);
  const byIndex = new Map<number | undefined, Part>();
  const byId = new Map<string, Part>();
  /** llama.cpp streams items with no index, and calls with only a call id. One that is not known again would run twice. */
  let unnumbered = false;
  let refused = false;
  let cut = false;

  /** An item comes when it starts, when it is done and with the whole response. A blank never replaces what is known. */
  function take(item: ResponseOutputItem, index: number | undefined): void {
    const type = ({ message: "text", reasoning: "reasoning", function_call: "call" } as const)[item.type as "message"];
    if (!type) return;
    unnumbered ||= index === undefined;
    const id = asText((item as { id?: string }).id) || undefined;
    const name = id ?? asText((item as { call_id?: string }).call_id);
    let part = (id || unnumbered ? byId.get(name) : undefined) ?? (unnumbered && name ? undefined : byIndex.get(index));
    if (part?.type !== type)
      part = reply.add<Part>(item.type === "function_call" ? { type: "call", name: "", args: "" } : { type, text: "" });
    byIndex.set(index, part);
    if (name) byId.set(name, part);
    if (item.type === "function_call" && part.type === "call") {
      part.id ??= asText(item.call_id) || undefined;
      part.name ||= asText(item.name);
      part.args = asText(item.arguments) || part.args;
      if (id) part.opaque = { id };
    } else if (item.type === "message" && part.type === "text") {
      part.text = joined(item.content, "") || part.text;
      refused ||= objectsIn(item.content).some((piece) => piece.type === "refusal");
      if (id && part.text) part.opaque = { id, phase: item.phase ?? undefined };
    } else if (item.type === "reasoning" && part.type === "reasoning") {
      part.text = joined(item.summary, "\n\n") || joined(item.content, "\n\n") || part.text;
      if (item.encrypted_content) part.opaque = { id, encrypted_content: item.encrypted_content };
    }
  }

  function finish({ status, output, usage, error, incomplete_details }: Response, type = ""): void {
    for (const [index, item] of (output ?? []).entries()) take(item, index);
    const cacheRead = asCount(usage?.input_tokens_details?.cached_tokens);
    const cacheWrite = asCount(usage?.input_tokens_details?.cache_write_tokens);
    const input = asCount(usage?.input_tokens) - cacheRead - cacheWrite;
    reply.count({ input, output: usage?.output_tokens, cacheRead, cacheWrite });
    if (status === "failed" || status === "cancelled" || type === "response.failed") reply.refuse(error ?? status);
    if (refused || incomplete_details?.reason === "content_filter") reply.stop = "refused";
    else reply.stop = cut || status === "incomplete" || type === "response.incomplete" ? "length" : "end";
    reply.settled = true;
  }

  return eventDecoder<ResponseStreamEvent | (Response & { type?: undefined })>(reply, (event) => {
    const { output_index, item_id = "" } = event as { output_index?: number; item_id?: string };
    const part = output_index === undefined ? byId.get(item_id) : byIndex.get(output_index);
    switch (event.type) {
      case "response.output_item.done":
        cut ||= event.item.type === "function_call" && event.item.status === "incomplete";
        return take(event.item, event.output_index);
      case "response.output_item.added":
        return take(event.item, event.output_index);
      case "response.reasoning_summary_part.added":
        return part && reply.extend(part, event.summary_index ? "\n\n" : "");
      case "response.output_text.delta":
      case "response.refusal.delta":
      case "response.reasoning_text.delta":
      case "response.reasoning_summary_text.delta":
      case "response.function_call_arguments.delta":
        return part && reply.extend(part, event.delta);
      case "response.completed":
      case "response.incomplete":
      case "response.failed":
        return finish(event.response, event.type);
      case "error":
        return reply.refuse(event);
      case undefined:
        return event.object === "response" ? finish(event) : undefined;
    }
  });
};

const FIELDS = `model instructions tools tool_choice parallel_tool_calls input stream store include text reasoning
  max_output_tokens temperature top_p prompt_cache_key user`;

export const codec: Codec = {
  path: (route) => pathOf(route, "/responses"),

  open({ route, system, tools }) {
    // Strict mode is the default here, and would make every optional argument required.
    const declared = tools.length ? tools.map((tool) => ({ type: "function", ...tool, strict: false })) : undefined;
    return `${opened({ model: route.model, tools: declared, instructions: system || undefined })},"input":[`;
  },

  message: (message, previous) => (previous ? "," : "") + items(message).map(json).join(),

  close({ route }, maxOutput) {
    const schema = nativeSchema(route);
    const text = schema && { format: { type: "json_schema", name: "answer", schema, strict: false } };
    const fields = {
      stream: true,
      store: false,
      include: ["reasoning.encrypted_content"],
      text,
      max_output_tokens: maxOutput,
    };
    return `]${closing(withQuirks(route, fields, THINKING, maxOutput))}`;
  },

  decoder,

  inspect: (body) =>
    inspect(body, FIELDS, (request, look) => {
      look.cap(request.max_output_tokens);
      look.object(request.reasoning, "effort summary");
      if (request.store !== false) look.refuse("it keeps state at the provider");
      for (const tool of look.list(request.tools)) look.type(tool.type, "function");
      for (const item of look.list(request.input)) {
        // An item that is only an id stands for one that the provider has stored.
        const type = item.type ?? (item.role ? "message" : "item_reference");
        look.type(type, "message reasoning function_call function_call_output");
        if (type === "reasoning" && !item.encrypted_content) look.refuse("it refers to stored reasoning");
        for (const part of [...look.list(item.content), ...look.list(item.output)]) {
          if (look.type(part.type, "input_text output_text input_image") === "input_image") look.image(part.image_url);
        }
      }
    }),
};
