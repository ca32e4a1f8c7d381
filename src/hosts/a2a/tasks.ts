// A context is a session, and a task is one turn of it.
import { hash } from "node:crypto";
import { once } from "node:events";
import { type Part, Task } from "@a2a-js/sdk";
import { AgentEvent, type AgentExecutor, type ExecutionEventBus, type RequestContext } from "@a2a-js/sdk/server";
import { cancellable } from "../../plugin/background.ts";
import { codeOf, type Image, messageOf, type Session, storeImage, type TurnResult } from "../../plugin/index.ts";
import type { Agent } from "../../sdk/agent.ts";
import { Report } from "./report.ts";

const CANCELLED: TurnResult = { reason: "cancelled", text: "" };

async function messageFrom(parts: Part[], session: Session) {
  const texts: string[] = [];
  const images: Image[] = [];
  for (const { content, mediaType } of parts) {
    if (content?.$case === "data") texts.push(JSON.stringify(content.value));
    else if (content?.$case === "raw" && mediaType.startsWith("image/"))
      images.push(await storeImage(session.blobs, content.value));
    else texts.push(String(content?.value));
  }
  return { text: texts.join("\n\n"), images: images.length ? images : undefined };
}

export class Tasks implements AgentExecutor {
  readonly open = new Map<string, { stop: AbortController; ended: Promise<void> }>();
  /** The last task of each context, for the next to wait on. */
  private readonly last = new Map<string, Promise<void>>();

  constructor(private readonly agent: Agent) {}

  async execute({ taskId, contextId, userMessage }: RequestContext, bus: ExecutionEventBus): Promise<void> {
    const task = Task.fromJSON({
      id: taskId,
      contextId,
      status: { state: "TASK_STATE_SUBMITTED", timestamp: new Date().toISOString() },
    });
    bus.publish(AgentEvent.task({ ...task, history: [userMessage] }));
    const report = new Report({ taskId, contextId }, bus);
    const stop = new AbortController();
    const before = this.last.get(contextId);
    const ended = Promise.race([before, once(stop.signal, "abort")])
      .then(() =>
        stop.signal.aborted ? report.end(CANCELLED) : this.turn(contextId, userMessage.parts, report, stop.signal),
      )
      .catch((error) => report.end({ reason: "failed", message: messageOf(error), text: "" }));
    const free: Promise<void> = Promise.all([before, ended]).then(() => {
      if (this.last.get(contextId) === free) this.last.delete(contextId);
    });
    this.last.set(contextId, free);
    this.open.set(taskId, { stop, ended });
    await ended;
    this.open.delete(taskId);
  }

  async cancelTask(taskId: string): Promise<void> {
    const task = this.open.get(taskId);
    task?.stop.abort();
    await task?.ended;
  }

  async close(): Promise<void> {
    await Promise.all([...this.open.keys()].map((id) => this.cancelTask(id)));
  }

  private async turn(contextId: string, parts: Part[], report: Report, signal: AbortSignal): Promise<void> {
    const session = await this.sessionOf(contextId);
    let result = CANCELLED;
    try {
      report.status("WORKING");
      const flows = session.find("flows");
      // Whether a label may go takes a wait, so a conversation that has one gives only its answer.
      session.watch((update) => (flows && session.main.state.labels.length) || report.see(update));
      const { text, images } = await messageFrom(parts, session);
      if (!signal.aborted) result = await cancellable(signal, session.cancel, () => session.send(text, { images }));
      const barred = await flows?.barred(session.main.state.labels, "a2a");
      if (barred?.length)
        result = { reason: "blocked", message: `Data labelled ${barred.join(", ")} may not go to a2a.`, text: "" };
    } finally {
      await session.close();
    }
    report.end(result, session);
  }

  /** The id is derived, so that a context outlives the server and a client can name no other session of the user's. */
  private sessionOf(contextId: string): Promise<Session> {
    const id = `a2a-${hash("sha256", `${this.agent.cwd}\0${contextId}`).slice(0, 32)}`;
    return this.agent
      .open(id)
      .catch((error) => (codeOf(error) === "not_found" ? this.agent.start({ id }) : Promise.reject(error)));
  }
}
