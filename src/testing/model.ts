// A model that follows a script, behind a real HTTP server on loopback that speaks every built-in protocol.
import { createServer, type IncomingHttpHeaders, type IncomingMessage, type ServerResponse } from "node:http";
import type { AddressInfo } from "node:net";
import { buffer } from "node:stream/consumers";
import { setTimeout as sleep } from "node:timers/promises";
import { framesFor, type Protocol, type ScriptedAnswer } from "./streams.ts";

// biome-ignore lint/suspicious/noExplicitAny: a test reads whatever field its protocol has
type Loose = any;

export interface ScriptedRequest {
  /** Counted from 0. */
  n: number;
  protocol: Protocol;
  path: string;
  headers: IncomingHttpHeaders;
  raw: Buffer;
  body: Loose;
  /** The names of the tools that are declared. */
  tools: string[];
  /** The text of every tool result in the conversation, and of the last. */
  results: string[];
  result: string | undefined;
}

/** A string is an answer with that text. */
export type ScriptedReply =
  | string
  | ({ delayMs?: number } & (
      | (ScriptedAnswer & { /** Breaks the connection after this many frames. */ cutAfter?: number })
      | { status: number; json?: unknown; headers?: Record<string, string> }
      /** Bytes written as they are. With `hang`, the stream then stays open. */
      | { frames: (string | Uint8Array)[]; hang?: true }
      /** Silence, after the headers or in place of them. */
      | { hang: true | "headers" }
    ));

type Responder = (request: ScriptedRequest) => ScriptedReply | Promise<ScriptedReply>;
/** Past the end of a list, the answer is "done". */
export type Script = readonly (ScriptedReply | Responder)[] | Responder;

export interface ScriptedModel {
  /** The base URL. */
  url: string;
  requests: ScriptedRequest[];
  close(): Promise<void>;
}

const PATHS: [RegExp, Protocol][] = [
  [/\/chat\/completions$/, "chat"],
  [/\/responses$/, "responses"],
  [/\/messages$|:streamRawPredict$/, "messages"],
  [/:streamGenerateContent$/, "gemini"],
  [/\/converse-stream$/, "converse"],
];

const textIn = (content: Loose): string =>
  Array.isArray(content) ? content.map((part) => part.text ?? "").join("") : (content ?? "");

function resultsIn(body: Loose): string[] {
  const items: Loose[] = body.messages ?? body.input ?? body.contents ?? [];
  const parts = items.flatMap((item) => [item, ...(item.parts ?? (Array.isArray(item.content) ? item.content : []))]);
  return parts.flatMap((part) => {
    if (part.role === "tool" || part.type === "tool_result") return textIn(part.content);
    if (part.type === "function_call_output") return textIn(part.output);
    if (part.toolResult) return textIn(part.toolResult.content);
    return part.functionResponse ? (part.functionResponse.response.output ?? part.functionResponse.response.error) : [];
  });
}

function toolsIn(body: Loose): string[] {
  const tools: Loose[] = body.tools?.[0]?.functionDeclarations ?? body.tools ?? body.toolConfig?.tools ?? [];
  return tools.map((tool) => (tool.function ?? tool.toolSpec ?? tool).name);
}

/** Only the bytes are kept, and parsed when asked for, so that a long session stays cheap. */
function requestOf(
  n: number,
  protocol: Protocol,
  { url = "", headers }: IncomingMessage,
  raw: Buffer,
): ScriptedRequest {
  let parsed: Loose;
  return {
    n,
    protocol,
    path: url,
    headers,
    raw,
    get body() {
      parsed ??= JSON.parse(raw.toString());
      return parsed;
    },
    get tools() {
      return toolsIn(this.body);
    },
    get results() {
      return resultsIn(this.body);
    },
    get result() {
      return this.results.at(-1);
    },
  };
}

const sendJson = (response: ServerResponse, status: number, json: unknown, headers = {}) =>
  response.writeHead(status, { "content-type": "application/json", ...headers }).end(JSON.stringify(json));

async function answer(scripted: ScriptedReply, request: ScriptedRequest, response: ServerResponse): Promise<unknown> {
  const reply = typeof scripted === "string" ? { text: scripted } : scripted;
  if (reply.delayMs) await sleep(reply.delayMs, undefined, { ref: false });
  if ("status" in reply) return sendJson(response, reply.status, reply.json, reply.headers);
  if ("hang" in reply && reply.hang === "headers") return;
  const type = request.protocol === "converse" ? "application/vnd.amazon.eventstream" : "text/event-stream";
  const start = () => response.writeHead(200, { "content-type": type });
  if ("frames" in reply) {
    start().flushHeaders();
    for (const frame of reply.frames) await new Promise((written) => response.write(frame, written));
    return reply.hang || response.end();
  }
  if ("hang" in reply) return start().flushHeaders();
  const usage = reply.usage === undefined ? { input: Math.ceil(request.raw.length / 4), output: 20 } : reply.usage;
  const frames = await framesFor(request.protocol, { ...reply, usage }, String(request.n));
  const bytes = Buffer.concat(frames.slice(0, reply.cutAfter).map((frame) => Buffer.from(frame)));
  return reply.cutAfter === undefined ? start().end(bytes) : start().write(bytes, () => response.destroy());
}

export async function scriptedModel(script: Script = []): Promise<ScriptedModel> {
  const requests: ScriptedRequest[] = [];
  const server = createServer(async (incoming, response) => {
    try {
      const raw = await buffer(incoming);
      const [path = ""] = (incoming.url ?? "").split("?");
      if (path.endsWith("/models")) return sendJson(response, 200, { object: "list", data: [{ id: "scripted" }] });
      const protocol = PATHS.find(([pattern]) => pattern.test(path))?.[1];
      if (!protocol) return sendJson(response, 404, { error: { message: `Nothing is at ${path}.` } });
      const request = requestOf(requests.length, protocol, incoming, raw);
      requests.push(request);
      const entry = typeof script === "function" ? script : (script[request.n] ?? "done");
      await answer(typeof entry === "function" ? await entry(request) : entry, request, response);
    } catch (error) {
      // A status that is not retried, so that a broken script ends its test at once.
      if (response.headersSent) response.destroy();
      else sendJson(response, 418, { error: { message: `The script threw: ${error}` } });
    }
  });
  server.keepAliveTimeout = 600_000;
  await new Promise<void>((listening) => server.listen(0, "127.0.0.1", listening));
  return {
    url: `http://127.0.0.1:${(server.address() as AddressInfo).port}/v1`,
    requests,
    close: () =>
      new Promise((closed) => {
        server.close(() => closed());
        server.closeAllConnections();
      }),
  };
}
