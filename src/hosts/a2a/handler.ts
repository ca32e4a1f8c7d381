// The library's handler, with a refusal for each message that Sworn cannot take, before any task is made for it.
import type { AgentCard, Message, SendMessageRequest, StreamResponse, Task } from "@a2a-js/sdk";
import { ContentTypeNotSupportedError, RequestMalformedError, UnsupportedOperationError } from "@a2a-js/sdk/errors";
import { DefaultRequestHandler, type ServerCallContext } from "@a2a-js/sdk/server";
import { RecentTasks } from "./store.ts";
import type { Tasks } from "./tasks.ts";

export const INPUT_MODES = ["text/plain", "application/json", "image/png", "image/jpeg", "image/gif", "image/webp"];
const MAX_OPEN_TASKS = 256;

export class Handler extends DefaultRequestHandler {
  constructor(
    card: AgentCard,
    private readonly tasks: Tasks,
  ) {
    super(card, new RecentTasks(tasks.open), tasks);
  }

  override async sendMessage(request: SendMessageRequest, context: ServerCallContext): Promise<Message | Task> {
    this.check(request);
    return super.sendMessage(request, context);
  }

  override async *sendMessageStream(
    request: SendMessageRequest,
    context: ServerCallContext,
  ): AsyncGenerator<StreamResponse, void, undefined> {
    this.check(request);
    yield* super.sendMessageStream(request, context);
  }

  private check({ message }: SendMessageRequest): void {
    if (!message?.parts.length) throw new RequestMalformedError("The message has no parts.");
    for (const { content, mediaType } of message.parts) {
      const isReadable =
        content?.$case === "raw" ? INPUT_MODES.includes(mediaType) : content && content.$case !== "url";
      if (!isReadable)
        throw new ContentTypeNotSupportedError(`Send each part inline, as one of ${INPUT_MODES.join(", ")}.`);
    }
    const { open } = this.tasks;
    if (open.has(message.taskId))
      throw new UnsupportedOperationError(
        "That task is at work. Send the message with its contextId alone, and it is next.",
      );
    if (open.size >= MAX_OPEN_TASKS)
      throw new UnsupportedOperationError(
        `${MAX_OPEN_TASKS} tasks are open, which is the limit. Try again when one has ended.`,
      );
  }
}
