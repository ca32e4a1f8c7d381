// `sworn a2a`: version 1.0 of the Agent2Agent protocol, in its JSON-RPC binding.
import { hash, randomBytes, timingSafeEqual } from "node:crypto";
import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { A2A_VERSION_HEADER, AGENT_CARD_PATH, AgentCard } from "@a2a-js/sdk";
import { JsonRpcTransportHandler, ServerCallContext, validateVersion } from "@a2a-js/sdk/server";
import { getRequestListener } from "@hono/node-server";
import { type Context, Hono } from "hono";
import { bodyLimit } from "hono/body-limit";
import { streamSSE } from "hono/streaming";
import { isLoopback } from "../../plugin/http.ts";
import { codeOf, SwornError, VERSION } from "../../plugin/index.ts";
import { keyFile, saveKey } from "../../plugin/keys.ts";
import type { Agent } from "../../sdk/agent.ts";
import { Handler, INPUT_MODES } from "./handler.ts";
import { Tasks } from "./tasks.ts";

const TOKEN = "SWORN_A2A_TOKEN";
const SHORTEST_TOKEN = 20;
const LARGEST_BODY = 32 * 2 ** 20;

export interface A2aOptions {
  host: string;
  port: number;
  token: string;
  url?: string;
  name: string;
  description: string;
}

/** One that is made here is saved as a key, so it is hidden from commands and masked in output like any other. */
export async function tokenFor(agent: Agent): Promise<{ token: string; file?: string }> {
  const file = process.env[TOKEN] === undefined ? keyFile(agent.paths, TOKEN) : undefined;
  const known = await agent.withSeams(async (seams) => seams.use("credentials").get(TOKEN));
  const token = known ?? randomBytes(24).toString("hex");
  if (!known) saveKey(agent.paths, TOKEN, token);
  if (token.length >= SHORTEST_TOKEN) return { token, file };
  throw new SwornError(
    "settings",
    `${TOKEN} could be guessed. Give ${SHORTEST_TOKEN} characters or more, or unset it.`,
  );
}

const cardFor = ({ name, description }: A2aOptions, url: string) =>
  AgentCard.fromJSON({
    name,
    description,
    version: VERSION,
    supportedInterfaces: [{ url, protocolBinding: "JSONRPC", protocolVersion: "1.0" }],
    capabilities: { streaming: true },
    securitySchemes: { token: { httpAuthSecurityScheme: { scheme: "Bearer" } } },
    securityRequirements: [{ schemes: { token: { list: [] } } }],
    defaultInputModes: INPUT_MODES,
    defaultOutputModes: ["text/plain"],
    skills: [{ id: "task", name, description, tags: ["agent"] }],
  });

async function respond(c: Context, card: AgentCard, transport: JsonRpcTransportHandler): Promise<Response> {
  const body = await c.req.json().catch(() => undefined);
  const failure = (error: object) => ({ jsonrpc: "2.0", id: body?.id ?? null, error });
  const mapped = (error: unknown) => failure(JsonRpcTransportHandler.mapToJSONRPCError(error));
  if (body === undefined) return c.json(failure({ code: -32700, message: "The body is not JSON." }));
  try {
    const context = new ServerCallContext({ requestedVersion: c.req.header(A2A_VERSION_HEADER) || undefined });
    validateVersion(context.requestedVersion, card, "JSONRPC");
    const answer = await transport.handle(body, context);
    if (!(Symbol.asyncIterator in answer)) return c.json(answer);
    const first = await answer.next();
    // Read to the end even if the client leaves, since that is what brings the stored task up to date.
    return streamSSE(c, async (stream) => {
      const write = (value: unknown, event?: string) => void stream.writeSSE({ data: JSON.stringify(value), event });
      try {
        if (!first.done) write(first.value);
        for await (const event of answer) write(event);
      } catch (error) {
        write(mapped(error), "error");
      }
      await new Promise(setImmediate);
    });
  } catch (error) {
    return c.json(mapped(error));
  }
}

function appFor(card: AgentCard, tasks: Tasks, token: string): Hono {
  const transport = new JsonRpcTransportHandler(new Handler(card, tasks));
  const digest = (text: string) => hash("sha256", text, "buffer");
  return new Hono()
    .get(`/${AGENT_CARD_PATH}`, (c) => c.json(AgentCard.toJSON(card) as object))
    .use(async (c, next) => {
      const given = /^Bearer +(.*)/i.exec(c.req.header("authorization") ?? "")?.[1] ?? "";
      if (timingSafeEqual(digest(given), digest(token))) return next();
      return c.text("The token is missing or wrong. Send Authorization: Bearer TOKEN.", 401, {
        "WWW-Authenticate": "Bearer",
      });
    })
    .use(bodyLimit({ maxSize: LARGEST_BODY, onError: (c) => c.text("The request is over 32 MB.", 413) }))
    .post("/", (c) => respond(c, card, transport));
}

export async function serveA2a(agent: Agent, options: A2aOptions) {
  const { port, token } = options;
  const host = options.host.replace(/^\[|\]$/g, "");
  if (!options.url && ["", "0.0.0.0", "::"].includes(host))
    throw new SwornError("usage", `The agent card needs an address that clients can use. Give it with --url.`);
  const server = createServer();
  await once(server.listen(port, host), "listening").catch((cause) => {
    throw new SwornError("usage", `Cannot listen on ${host}:${port} (${codeOf(cause)}). Check --host and --port.`);
  });
  const bound = server.address() as AddressInfo;
  const local = new URL(`http://${host.includes(":") ? `[${host}]` : host}:${bound.port}/`);
  const url = options.url ?? local.href;
  const tasks = new Tasks(agent);
  // The sessions in this process, and their plugins, must keep the real Request and Response.
  server.on(
    "request",
    getRequestListener(appFor(cardFor(options, url), tasks, token).fetch, { overrideGlobalObjects: false }),
  );
  return {
    url,
    isLoopback: isLoopback(local),
    async close() {
      server.close();
      await tasks.close();
      await new Promise(setImmediate); // for the last status of each stream
      server.closeAllConnections();
    },
  };
}
