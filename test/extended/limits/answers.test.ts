// The limits on the answers of outside agents, notaries, and MCP servers over HTTP.
import { once } from "node:events";
import { createServer, type IncomingMessage, type ServerResponse } from "node:http";
import { Readable } from "node:stream";
import { text } from "node:stream/consumers";
import { expect, onTestFinished, test } from "vitest";
import { call } from "../../support/index.ts";
import { MB, passEach, scratch, slow, times } from "./support.ts";

const EVENTS = { "content-type": "text/event-stream" };
const JSON_TYPE = { "content-type": "application/json" };
const TOO_LARGE = "it sent a message of over 128 MB";
const PIECE = "x".repeat(MB);

async function listen(answer: (request: IncomingMessage, response: ServerResponse) => unknown) {
  const server = createServer(answer);
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => void server.close().closeAllConnections());
  return `http://127.0.0.1:${(server.address() as any).port}/`;
}

const flood = (response: ServerResponse, pieces: string[]) => Readable.from(pieces).pipe(response, { end: false });
const endless = (start: string) => [start, ...times(1000, () => PIECE)];

/** Its tool `huge` never ends its answer, and `chatty` answers after 130 events of 1 MB. */
async function mcpServer(form: "json" | "events" | "sse") {
  let subscriber: ServerResponse;
  const url = await listen(async (request, response) => {
    if (request.method !== "POST") {
      if (form !== "sse") return response.writeHead(405).end();
      subscriber = response.writeHead(200, EVENTS);
      return response.write("event: endpoint\ndata: /\n\n");
    }
    const { id, method, params } = JSON.parse(await text(request));
    if (id === undefined || form === "sse") response.writeHead(202).end();
    if (id === undefined) return;
    const result = {
      initialize: { ...params, capabilities: { tools: {} }, serverInfo: { name: "test", version: "1" } },
      "tools/list": { tools: ["huge", "chatty", "small"].map((name) => ({ name, inputSchema: { type: "object" } })) },
      "tools/call": { content: [{ type: "text", text: "Answered" }] },
    }[method as string];
    const out = form === "sse" ? subscriber : response.writeHead(200, form === "json" ? JSON_TYPE : EVENTS);
    const message = JSON.stringify({ jsonrpc: "2.0", id, result });
    if (params?.name === "huge") return flood(out, endless(form === "json" ? '"' : 'id: 1\ndata: "'));
    if (params?.name === "chatty") return flood(out, [...times(130, () => `: ${PIECE}\n\n`), `data: ${message}\n\n`]);
    out.write(form === "json" ? message : `data: ${message}\n\n`);
    if (form !== "sse") out.end();
  });
  return {
    "~/.config/sworn/mcp.json": JSON.stringify({ mcpServers: { s: { url, type: form === "sse" ? form : "http" } } }),
  };
}

test.each(["json", "events", "sse"] as const)(
  "an MCP answer as %s is cut off, and the next call works",
  async (form) => {
    const box = scratch(await mcpServer(form));
    const model = await box.model([call("mcp__s__huge"), call("mcp__s__small")]);
    expect(await box.run("go")).toMatchObject({ code: 0 });
    expect(model.requests[2].results).toEqual([expect.stringContaining(TOO_LARGE), "Answered"]);
  },
);

/** What has the model give a task to this outside agent. */
const delegating = (far: object) => ({
  files: { "~/.config/sworn/config.jsonc": JSON.stringify({ outsideAgents: { far: { description: "Far", ...far } } }) },
  args: ["--allow-network"],
  reply: call("agent", { type: "far", task: "Do it" }),
});

async function a2aAgent(answer: (response: ServerResponse, request: any) => unknown) {
  const url: string = await listen(async (request, response) => {
    response.setHeader("content-type", "application/json");
    if (request.method === "POST") return answer(response, JSON.parse(await text(request)));
    const supportedInterfaces = [{ url, protocolBinding: "JSONRPC", protocolVersion: "1.0" }];
    response.end(JSON.stringify({ name: "Far", capabilities: {}, supportedInterfaces }));
  });
  return delegating({ url });
}

/** It loses this many polls, and then has an answer. */
const losing = (polls: number) =>
  a2aAgent((response, { id, method }) => {
    if (method === "GetTask" && polls-- > 0) return response.writeHead(503).end();
    const artifacts = [{ artifactId: "a", parts: [{ text: "Answered" }] }];
    const task = { id: "t", status: { state: "TASK_STATE_WORKING" } };
    const result = method === "GetTask" ? { id: "t", status: { state: "TASK_STATE_COMPLETED" }, artifacts } : { task };
    response.end(JSON.stringify({ jsonrpc: "2.0", id, result }));
  });

passEach({
  "a subscription may pass 128 MB in all": async () => ({
    files: await mcpServer("sse"),
    reply: call("mcp__s__chatty"),
    says: "Answered",
  }),
  "an A2A agent's answer": async () => ({
    ...(await a2aAgent((response) => flood(response, endless('"')))),
    says: TOO_LARGE,
  }),
  "its lost polls": async () => ({ ...(await losing(11)), says: "answered with status 503" }),
  "an ACP agent's message": () => ({
    ...delegating({ command: ["sh", "-c", `head -c ${33 * MB} /dev/zero; cat >/dev/null`] }),
    says: `${32 * MB}`,
  }),
});

slow("an ACP agent that begins no session in 120 s is an error", { timeout: 240_000 }, async () => {
  const { files, args, reply } = delegating({ command: ["sh", "-c", "cat >/dev/null"] });
  const box = scratch(files);
  const model = await box.model([reply]);
  await box.run(...args, "go");
  expect(model.requests[1].result).toContain("no session within 120 seconds");
});

test("a notary's answer that never ends is an error", async () => {
  const box = scratch();
  const url = await listen((_, response) => flood(response.writeHead(200, JSON_TYPE), endless('{"route":"')));
  const { code, stderr } = await box.sworn(["run", "--notary", url, "go"], { env: { SWORN_NOTARY_TOKEN: "token" } });
  expect([code, stderr]).toEqual([1, expect.stringContaining("does not answer as a notary does")]);
});
