// Google's generateContent, on the Gemini API and on Vertex.
import type { Part as GeminiPart, GenerateContentResponse } from "@google/genai";
import type { Route } from "../../core/route.ts";
import type { Codec, WireImage, WireMessage, WirePart } from "../codec.ts";
import { Assembly, eventDecoder, type TextPart } from "../decode.ts";
import { inspect } from "../inspect.ts";
import { asCount, asText, closing, json, opened } from "../json.ts";
import { nativeSchema, pathOf, quirksOf, withQuirks } from "../quirks.ts";

const THINKING = {
  on: { generationConfig: { thinkingConfig: { includeThoughts: true, thinkingLevel: "$effort" } } },
  off: { generationConfig: { thinkingConfig: { thinkingBudget: 0 } } },
};
/** Google documents this value for calls that the model did not make itself. */
const UNSIGNED = "skip_thought_signature_validator";

function user(text: string, images: WireImage[]): string {
  const pictures = images.map(({ mediaType, base64 }) => ({ inlineData: { mimeType: mediaType, data: base64 } }));
  return json({ role: "user", parts: [...(text ? [{ text }] : []), ...pictures] });
}

const idFor = (id: string, route: Route) => (quirksOf(route).callIds === false ? undefined : id);

function model(parts: WirePart[], route: Route): string {
  const first = parts.find((part) => part.type === "call");
  const rendered = parts.flatMap((part) => {
    const thoughtSignature = part.opaque ?? (part === first ? UNSIGNED : undefined);
    if (part.type === "call") {
      const call = `${opened({ id: idFor(part.id, route), name: part.name })},"args":${part.args}}`;
      return `{"functionCall":${call}${closing({ thoughtSignature })}`;
    }
    const thought = part.type === "reasoning" || undefined;
    return thought && !thoughtSignature ? [] : json({ text: part.text, thought, thoughtSignature });
  });
  return `{"role":"model","parts":[${rendered.join()}]}`;
}

function contents(message: WireMessage, route: Route): string {
  if (message.role === "user") return user(message.text, message.images);
  if (message.role === "assistant") return model(message.parts, route);
  const parts = message.results.map(({ id, name, failed, text }) => ({
    functionResponse: { id: idFor(id, route), name, response: failed ? { error: text } : { output: text } },
  }));
  const images = message.results.flatMap((result) => result.images);
  return (
    json({ role: "user", parts }) + (images.length ? `,${user("The images from those tool results:", images)}` : "")
  );
}

const REFUSALS = /SAFETY|RECITATION|BLOCKLIST|PROHIBITED|SPII|LANGUAGE/;

const decoder: Codec["decoder"] = (onDelta) => {
  const reply = new Assembly(onDelta);

  // A signature belongs to the very part that it came on, so a signed part is never joined to another.
  function add({ text, thought, functionCall: call, thoughtSignature }: GeminiPart): void {
    const opaque = asText(thoughtSignature) || undefined;
    if (call) {
      const id = asText(call.id) || undefined;
      reply.extend(reply.add({ type: "call", id, name: asText(call.name), args: "", opaque }), json(call.args ?? {}));
    } else if (text || opaque) {
      const type = thought ? "reasoning" : "text";
      const last = reply.parts.at(-1);
      const joins = last?.type === type && !last.opaque && !opaque;
      reply.extend(joins ? last : reply.add<TextPart>({ type, text: "", opaque }), text);
    }
  }

  return eventDecoder<GenerateContentResponse>(reply, ({ candidates, promptFeedback, usageMetadata: usage }) => {
    const { content, finishReason, finishMessage } = candidates?.[0] ?? {};
    const reason = asText(finishReason);
    for (const part of content?.parts ?? []) add(part);
    if (promptFeedback?.blockReason || REFUSALS.test(reason)) reply.stop = "refused";
    else if (reason === "MAX_TOKENS" || reason === "CONTINUATION") reply.stop = "length";
    else if (reason === "STOP") reply.stop ??= "end";
    else if (reason && reason !== "FINISH_REASON_UNSPECIFIED") {
      reply.fail({
        code: "incomplete",
        message: `The reply ended with ${reason}. ${asText(finishMessage).slice(0, 200)}`.trim(),
      });
    }
    if (!usage || !(reply.stop || reply.failure)) return;
    const cacheRead = asCount(usage.cachedContentTokenCount);
    const output = asCount(usage.candidatesTokenCount) + asCount(usage.thoughtsTokenCount);
    reply.count({ input: asCount(usage.promptTokenCount) - cacheRead, output, cacheRead });
  });
};

const CONFIG = `maxOutputTokens thinkingConfig candidateCount temperature topP topK stopSequences responseMimeType
  responseJsonSchema`;

export const codec: Codec = {
  path: (route) => pathOf(route, "/models/{model}:streamGenerateContent?alt=sse"),
  keyHeader: "x-goog-api-key",

  open({ system, tools }) {
    const functionDeclarations = tools.map(({ parameters, ...tool }) => ({
      ...tool,
      parametersJsonSchema: parameters,
    }));
    const head = json({
      tools: tools.length ? [{ functionDeclarations }] : undefined,
      systemInstruction: system ? { parts: [{ text: system }] } : undefined,
      contents: [],
    });
    return head.slice(0, -"]}".length);
  },

  message: (message, previous, { route }) => (previous ? "," : "") + contents(message, route),

  close({ route }, maxOutputTokens) {
    const schema = nativeSchema(route);
    const format = schema ? { responseMimeType: "application/json", responseJsonSchema: schema } : {};
    return `]${closing(withQuirks(route, { generationConfig: { ...format, maxOutputTokens } }, THINKING, maxOutputTokens))}`;
  },

  decoder,

  inspect: (body) =>
    inspect(body, "tools toolConfig systemInstruction contents generationConfig safetySettings", (request, look) => {
      const config = look.object(request.generationConfig, CONFIG);
      look.cap(config.maxOutputTokens);
      if ((config.candidateCount ?? 1) !== 1) look.refuse("it asks for several choices");
      for (const tool of look.list(request.tools)) look.object(tool, "functionDeclarations");
      for (const content of [request.systemInstruction, ...look.list(request.contents)]) {
        for (const part of look.list(look.object(content, "role parts").parts)) {
          look.object(part, "text thought thoughtSignature inlineData functionCall functionResponse");
          look.object(part.functionResponse, "id name response");
          const { mimeType, data } = look.object(part.inlineData, "mimeType data");
          if (part.inlineData) look.image(asText(mimeType).startsWith("image/") ? data : undefined);
        }
      }
    }),
};
