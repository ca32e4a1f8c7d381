// Publishes one task's progress, and its end.
import { randomUUID } from "node:crypto";
import { TaskArtifactUpdateEvent, TaskStatusUpdateEvent } from "@a2a-js/sdk";
import { AgentEvent, type ExecutionEventBus } from "@a2a-js/sdk/server";
import {
  type EndReason,
  isKind,
  MAIN,
  oneLine,
  type Session,
  type TurnResult,
  type Update,
} from "../../plugin/index.ts";
import { subjectOf } from "../view/blocks.ts";

/** The library copies the whole task at each event, so progress goes out no oftener than this. */
const PROGRESS_MS = 100;
const STATES: Partial<Record<EndReason, string>> = {
  done: "COMPLETED",
  cancelled: "CANCELED",
  refused: "REJECTED",
  blocked: "REJECTED",
};

export class Report {
  private text = "";
  private append = false;
  private doing?: string;
  private timer?: NodeJS.Timeout;

  constructor(
    private readonly ids: { taskId: string; contextId: string },
    private readonly bus: ExecutionEventBus,
  ) {}

  see(update: Update): void {
    if (update.type === "delta" && update.lane === MAIN && update.part === "text") this.text += update.text;
    else if (update.type === "started" && update.lane === MAIN)
      this.doing = oneLine(`${update.tool} ${subjectOf(update)}`);
    else if (update.type === "event" && update.event.lane === MAIN && isKind(update.event, "request")) {
      // The artifact is the latest reply, so a new one replaces it.
      [this.text, this.append] = ["", false];
    } else return;
    this.timer ??= setTimeout(() => this.progress(), PROGRESS_MS);
  }

  status(state: string, text?: string, metadata?: object): void {
    const message = text && { ...this.ids, messageId: randomUUID(), role: "ROLE_AGENT", parts: [{ text }] };
    const status = { state: `TASK_STATE_${state}`, message: message || undefined, timestamp: new Date().toISOString() };
    this.bus.publish(AgentEvent.statusUpdate(TaskStatusUpdateEvent.fromJSON({ ...this.ids, status, metadata })));
  }

  end({ reason, message, text }: TurnResult, session?: Session): void {
    clearTimeout(this.timer);
    if (text) this.artifact(text, false, true);
    const sworn = { reason, session: session?.id, size: session?.head?.size, root: session?.head?.root };
    this.status(STATES[reason] ?? "FAILED", reason === "done" ? undefined : (message ?? reason), { sworn });
  }

  private progress(): void {
    if (this.text) this.artifact(this.text, this.append, false);
    if (this.doing) this.status("WORKING", this.doing);
    this.append ||= this.text !== "";
    [this.text, this.doing, this.timer] = ["", undefined, undefined];
  }

  private artifact(text: string, append: boolean, lastChunk: boolean): void {
    const artifact = { artifactId: "answer", name: "answer", parts: [{ text }] };
    this.bus.publish(
      AgentEvent.artifactUpdate(TaskArtifactUpdateEvent.fromJSON({ ...this.ids, artifact, append, lastChunk })),
    );
  }
}
