// A task for an ACP agent. It runs in the workspace, under the walls of the call, for one message at a time.
import { Readable } from "node:stream";
import * as acp from "@agentclientprotocol/sdk";
import { cancellable } from "../../plugin/background.ts";
import {
  type AgentAnswer,
  type AgentContext,
  type EndReason,
  messageOf,
  oneLine,
  VERSION,
} from "../../plugin/index.ts";
import { keepStderr, windDown, within } from "../../plugin/outside.ts";
import type { AcpConfig } from "./agents.ts";

/** How long it has to save its session and exit, once its input is closed. */
const GRACE_MS = 1000;
/** For the handshake. A launcher may first have to fetch the agent. */
const START_SECONDS = 120;
const ENDS: Record<acp.StopReason, EndReason> = {
  end_turn: "done",
  max_tokens: "cut_off",
  max_turn_requests: "limit",
  refusal: "refused",
  cancelled: "cancelled",
};

/** Only ever "once": a lasting yes would be kept by the other agent, where no record shows it. */
async function permission(
  name: string,
  config: AcpConfig,
  { lane }: AgentContext,
  { toolCall, options }: acp.RequestPermissionRequest,
): Promise<acp.RequestPermissionResponse> {
  const text = `${name}: ${toolCall.title ?? toolCall.toolCallId} ${JSON.stringify(toolCall.rawInput) ?? ""}`.trim();
  const hint = `Allow it with the setting outsideAgents.${name}.approve.`;
  const allow =
    config.approve ||
    (await lane.ask({ type: "approval", text, reason: "An outside agent asks for this.", hint })).allow;
  const option = options.find(({ kind }) => kind === (allow ? "allow_once" : "reject_once"));
  return { outcome: option ? { outcome: "selected", optionId: option.optionId } : { outcome: "cancelled" } };
}

async function sessionAt(agent: acp.ClientContext, { workspace, memory }: AgentContext): Promise<string> {
  const clientInfo = { name: "sworn", version: VERSION };
  const hello: acp.InitializeResponse = await agent.request("initialize", {
    protocolVersion: acp.PROTOCOL_VERSION,
    clientInfo,
  });
  if (hello.protocolVersion !== acp.PROTOCOL_VERSION)
    throw new Error(`It speaks version ${hello.protocolVersion} of ACP, and Sworn speaks ${acp.PROTOCOL_VERSION}.`);
  const place = { cwd: workspace.root, mcpServers: [] };
  if (typeof memory !== "string") return (await agent.request<acp.NewSessionResponse>("session/new", place)).sessionId;
  const { loadSession, sessionCapabilities } = hello.agentCapabilities ?? {};
  if (sessionCapabilities?.resume) await agent.request("session/resume", { ...place, sessionId: memory });
  else if (loadSession) await agent.request("session/load", { ...place, sessionId: memory });
  else throw new Error("It cannot go on with an earlier session. Give the whole task to a new agent.");
  return memory;
}

export async function askAcp(
  name: string,
  config: AcpConfig,
  task: string,
  context: AgentContext,
  env: Record<string, string>,
): Promise<AgentAnswer> {
  const { workspace, signal } = context;
  const child = await workspace.spawn(config.command, { env });
  const said = { stderr: "" };
  const silent = keepStderr(child, said).catch(() => {});
  const stop = () => windDown(child, GRACE_MS);

  // The answer is what it says after its last call, or failing that the last thing that it said.
  let [text, replace] = ["", false];
  let sessionId: string | undefined;
  const connection = acp
    .client({ name: "sworn" })
    .onRequest("session/request_permission", ({ params }) => permission(name, config, context, params))
    .onNotification("session/update", ({ params: { update, sessionId: id } }) => {
      if (id !== sessionId) return;
      if (update.sessionUpdate === "agent_message_chunk" && update.content.type === "text") {
        [text, replace] = [(replace ? "" : text) + update.content.text, false];
      } else if (update.sessionUpdate === "tool_call") {
        replace = true;
        context.progress(`${oneLine(update.title)}\n`);
      }
    })
    .connect(
      acp.ndJsonStream(
        new WritableStream({ write: (bytes) => child.write(bytes) }),
        Readable.toWeb(Readable.from(child.stdout)) as ReadableStream<Uint8Array>,
      ),
    );
  const cancel = async () => {
    if (sessionId) await connection.agent.notify("session/cancel", { sessionId }).catch(() => {});
    await stop();
  };
  async function converse(): Promise<AgentAnswer> {
    signal.throwIfAborted();
    const late = `It began no session within ${START_SECONDS} seconds. Check that its command speaks ACP.`;
    sessionId = await within(START_SECONDS, late, sessionAt(connection.agent, context));
    const prompt = [{ type: "text" as const, text: task }];
    const { stopReason } = await connection.agent.request<acp.PromptResponse>("session/prompt", { sessionId, prompt });
    return { reason: ENDS[stopReason] ?? "failed", text, memory: sessionId };
  }
  try {
    return await cancellable(signal, cancel, converse).finally(stop);
  } catch (error) {
    await silent;
    throw new Error([messageOf(error), said.stderr].filter(Boolean).join("\n"));
  } finally {
    connection.close();
  }
}
