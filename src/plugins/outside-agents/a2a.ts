// A task for an A2A agent. It is polled, which every server supports and a lost connection cannot spoil.
import { randomUUID } from "node:crypto";
import { setTimeout as sleep } from "node:timers/promises";
import { CancelTaskRequest, GetTaskRequest, type Part, SendMessageRequest, type Task, TaskState } from "@a2a-js/sdk";
import {
  ClientFactory,
  DefaultAgentCardResolver,
  JsonRpcTransportFactory,
  RestTransportFactory,
} from "@a2a-js/sdk/client";
import { plainFetch } from "../../plugin/fetch.ts";
import { HttpError } from "../../plugin/http.ts";
import type { AgentAnswer, AgentContext, EndReason } from "../../plugin/index.ts";

const FIRST_POLL_MS = 10;
const SLOWEST_POLL_MS = 2000;
/** How many polls in a row may be lost. */
const MISSES = 10;
const PASSING = [429, 502, 503, 504];
const CANCEL_MS = 1200;
/** An agent that asks for input has answered: its question goes to the model, whose next message continues the task. */
const ENDS: Partial<Record<TaskState, EndReason>> = {
  [TaskState.TASK_STATE_COMPLETED]: "done",
  [TaskState.TASK_STATE_INPUT_REQUIRED]: "done",
  [TaskState.TASK_STATE_CANCELED]: "cancelled",
  [TaskState.TASK_STATE_REJECTED]: "refused",
  [TaskState.TASK_STATE_FAILED]: "failed",
  [TaskState.TASK_STATE_AUTH_REQUIRED]: "failed",
};

const textIn = (parts: Part[] = []): string =>
  parts
    .map(({ content, filename, mediaType }) => {
      if (content?.$case === "text") return content.value;
      if (content?.$case === "data") return `\n${JSON.stringify(content.value)}\n`;
      return `\n[A file that was not fetched: ${content?.$case === "url" ? content.value : filename || mediaType}]\n`;
    })
    .join("")
    .trim();

/** The gate judged one address, so neither the card nor a redirect may send the task or the token to another. */
function fetchOnly(origin: string, token: string | undefined, signal: AbortSignal): typeof fetch {
  return async (address, init) => {
    const wanted = new URL(String(address)).origin;
    if (wanted !== origin) throw new Error(`Its card points to ${wanted}. If that is right, make it the agent's url.`);
    const headers = new Headers(init?.headers);
    if (token) headers.set("authorization", `Bearer ${token}`);
    const response = await plainFetch(String(address), { ...init, headers, signal: init?.signal ?? signal });
    if (!PASSING.includes(response.status)) return response;
    await response.body?.cancel();
    throw new HttpError("network", `${origin} answered with status ${response.status}.`, true);
  };
}

function answerOf({ id, contextId, status, artifacts }: Task, reason: EndReason): AgentAnswer {
  const said = textIn(status?.message?.parts);
  const texts = [...artifacts.map(({ parts }) => textIn(parts)), reason === "done" ? said : ""];
  const taskId = status?.state === TaskState.TASK_STATE_INPUT_REQUIRED ? id : undefined;
  const message = reason === "done" ? undefined : said || TaskState[status?.state ?? 0];
  return { reason, message, text: texts.filter(Boolean).join("\n\n"), memory: { contextId, taskId } };
}

export async function askA2a(
  url: string,
  text: string,
  { signal, memory }: AgentContext,
  token: string | undefined,
): Promise<AgentAnswer> {
  const options = { fetchImpl: fetchOnly(new URL(url).origin, token, signal), legacyCompat: { enabled: true } };
  const client = await new ClientFactory({
    transports: [new JsonRpcTransportFactory(options), new RestTransportFactory(options)],
    cardResolver: new DefaultAgentCardResolver(options),
  }).createFromUrl(url.replace(/\/?$/, "/"));
  const message = { ...(memory as object), messageId: randomUUID(), role: "ROLE_USER", parts: [{ text }] };
  const request = SendMessageRequest.fromJSON({
    message,
    configuration: { returnImmediately: true, historyLength: 0 },
  });
  // A task can be cancelled only by its id, so this answer is still awaited for a moment after a cancel.
  const late = new AbortController();
  signal.throwIfAborted();
  signal.addEventListener("abort", () => setTimeout(() => late.abort(), CANCEL_MS).unref());
  const first = await client.sendMessage(request, { signal: late.signal });
  if ("messageId" in first)
    return { reason: "done", text: textIn(first.parts), memory: { contextId: first.contextId } };

  const { id } = first;
  try {
    for (let [task, wait, misses] = [first, FIRST_POLL_MS, 0]; ; wait = Math.min(wait * 1.5, SLOWEST_POLL_MS)) {
      const reason = task.status && ENDS[task.status.state];
      if (reason) return answerOf(task, reason);
      await sleep(misses ? SLOWEST_POLL_MS : wait, undefined, { signal });
      try {
        task = await client.getTask(GetTaskRequest.fromJSON({ id, historyLength: 0 }), { signal });
        misses = 0;
      } catch (error) {
        if (!(error instanceof HttpError) || ++misses > MISSES) throw error;
      }
    }
  } catch (error) {
    // Nobody will read its answer now. If it cannot be told so, the first failure is still the one to report.
    await client
      .cancelTask(CancelTaskRequest.fromJSON({ id }), { signal: AbortSignal.timeout(CANCEL_MS) })
      .catch(() => {});
    throw error;
  }
}
