// `sworn acp`: version 1 of the Agent Client Protocol, on stdin and stdout.
import { isAbsolute } from "node:path";
import { ReadableStream } from "node:stream/web";
import * as acp from "@agentclientprotocol/sdk";
import { cancellable } from "../../plugin/background.ts";
import { codeOf, messageOf, type Settings, SwornError, VERSION } from "../../plugin/index.ts";
import type { Agent } from "../../sdk/agent.ts";
import { listSessions } from "../../sdk/sessions.ts";
import { originOf } from "../batch/origin.ts";
import { messagesIn, type Stdio, writeMessage } from "../rpc/stdio.ts";
import { Thread } from "./thread.ts";

const PAGE = 50;
const CODES: Record<string, number> = { usage: -32602, invalid: -32602, not_found: -32002 };
const CAPABILITIES: acp.AgentCapabilities = {
  loadSession: true,
  promptCapabilities: { image: true, embeddedContext: true },
  mcpCapabilities: { http: true, sse: true },
  sessionCapabilities: { list: {}, resume: {}, close: {}, additionalDirectories: {} },
};

type Place = Pick<acp.ResumeSessionRequest, "cwd" | "additionalDirectories" | "mcpServers">;

/** The library would show any other error as "Internal error" alone. */
const explained = <T>(work: Promise<T>): Promise<T> =>
  work.catch((error) => {
    throw new acp.RequestError(CODES[codeOf(error) ?? ""] ?? -32603, messageOf(error));
  });

function serverOf(server: acp.McpServer): NonNullable<Settings["mcpServers"]>[string] {
  const byName = (pairs: acp.EnvVariable[]) => Object.fromEntries(pairs.map(({ name, value }) => [name, value]));
  return "command" in server
    ? { command: server.command, args: server.args, env: byName(server.env) }
    : { type: server.type, url: server.url, headers: byName(server.headers) };
}

function checkAbsolute(path: string): void {
  if (!isAbsolute(path)) throw new SwornError("usage", `"${path}" is not an absolute path.`);
}

function settingsFor({ cwd, additionalDirectories = [], mcpServers = [] }: Place): Settings {
  for (const path of [cwd, ...additionalDirectories]) checkAbsolute(path);
  return {
    ...(additionalDirectories.length && { addDirs: additionalDirectories }),
    ...(mcpServers.length && {
      mcpServers: Object.fromEntries(mcpServers.map((server) => [server.name, serverOf(server)])),
    }),
  };
}

/** In another folder, the session's paths and its undo would mean other files. */
async function checkFolder(agent: Agent, id: string): Promise<void> {
  const stored = await agent.read(id);
  if (stored.id !== id) throw new SwornError("not_found", `There is no session ${id}.`);
  const home = originOf(stored.bytes)?.cwd ?? agent.cwd;
  if (home !== agent.cwd)
    throw new SwornError("usage", `Session ${id} works in ${home}, and not in ${agent.cwd}. Open that folder.`);
}

/** Resolves once the editor has gone and every session is closed. */
export async function serveAcp(agentIn: (cwd?: string) => Promise<Agent>, stdio: Stdio): Promise<void> {
  const threads = new Map<string, Thread>();
  let forms = false;

  function threadOf(id: string): Thread {
    const thread = threads.get(id);
    if (thread) return thread;
    throw acp.RequestError.sessionNotFound(id);
  }

  async function close(id: string): Promise<void> {
    const thread = threads.get(id);
    threads.delete(id);
    await thread?.close();
  }

  async function open(params: Place & { sessionId?: string }, client: acp.AgentContext, replay = false) {
    const { sessionId: id, cwd } = params;
    const settings = settingsFor(params);
    const agent = (await agentIn(cwd)).with(settings);
    if (id !== undefined) await checkFolder(agent, id).then(() => close(id));
    const session = await (id === undefined ? agent.start() : agent.open(id));
    const thread = new Thread(session, client, forms);
    threads.set(session.id, thread);
    if (replay) thread.updates.replay();
    const configOptions = await thread.options();
    setImmediate(() => thread.begin()); // after the response
    return { sessionId: session.id, configOptions };
  }

  async function list({ cwd, cursor }: acp.ListSessionsRequest): Promise<acp.ListSessionsResponse> {
    if (cwd) checkAbsolute(cwd);
    if (cursor && !/^\d{1,9}$/.test(cursor)) throw new SwornError("usage", "That cursor is not one that Sworn gave.");
    const [from, to] = [Number(cursor ?? 0), Number(cursor ?? 0) + PAGE];
    const found = await listSessions(await agentIn(cwd ?? undefined), { all: !cwd, limit: to + 1 });
    const sessions = found
      .slice(from, to)
      .flatMap(({ id, cwd, title, modified }) =>
        cwd ? { sessionId: id, cwd, title, updatedAt: new Date(modified).toISOString() } : [],
      );
    return { sessions, nextCursor: found.length > to ? String(to) : undefined };
  }

  const connection = acp
    .agent({ name: "sworn" })
    .onRequest("initialize", ({ params }) => {
      forms = Boolean(params.clientCapabilities?.elicitation?.form);
      const agentInfo = { name: "sworn", title: "Sworn", version: VERSION };
      return { protocolVersion: acp.PROTOCOL_VERSION, agentCapabilities: CAPABILITIES, agentInfo, authMethods: [] };
    })
    .onRequest("session/new", ({ params, client }) => explained(open(params, client)))
    .onRequest("session/load", ({ params, client }) => explained(open(params, client, true)))
    .onRequest("session/resume", ({ params, client }) => explained(open(params, client)))
    .onRequest("session/list", ({ params }) => explained(list(params)))
    .onRequest("session/close", ({ params }) => explained(close(threadOf(params.sessionId).session.id)))
    .onRequest("session/set_config_option", async ({ params: { sessionId, configId, value } }) => {
      const thread = threadOf(sessionId);
      if (configId !== "model") throw acp.RequestError.invalidParams(undefined, `there is no option ${configId}`);
      await explained(thread.session.main.setModel(String(value)));
      return { configOptions: await thread.options() };
    })
    .onRequest("session/prompt", async ({ params, signal }) => {
      const thread = threadOf(params.sessionId);
      const [cancel, prompt] = [() => thread.cancel(), () => thread.prompt(params.prompt)];
      return { stopReason: await explained(cancellable(signal, cancel, prompt)) };
    })
    .onNotification("session/cancel", ({ params }) => threads.get(params.sessionId)?.cancel())
    // The library's own reader would end the connection, and so every session, at one message that is too long.
    .connect({
      readable: ReadableStream.from(messagesIn(stdio)) as acp.Stream["readable"],
      writable: new WritableStream({ write: (message) => writeMessage(stdio, message) }),
    });
  await connection.closed;
  await Promise.all([...threads.keys()].map(close));
}
