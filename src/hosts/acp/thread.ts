// One session, as an editor sees it.
import { fileURLToPath } from "node:url";
import type {
  AgentContext,
  ContentBlock,
  SessionConfigOption,
  SessionUpdate,
  StopReason,
} from "@agentclientprotocol/sdk";
import {
  type EndReason,
  type Event,
  expandMentions,
  isKind,
  messageOf,
  type Session,
  SwornError,
  storeImage,
  type TurnResult,
} from "../../plugin/index.ts";
import { askEditor } from "./questions.ts";
import { fence, Updates } from "./updates.ts";

const STOPS: Partial<Record<EndReason, StopReason>> = {
  cancelled: "cancelled",
  cut_off: "max_tokens",
  limit: "max_turn_requests",
};

/** The editor's copy of a file is used only where no label could be lost by it. Otherwise the `read` tool fetches it. */
async function messageFrom(blocks: ContentBlock[], session: Session) {
  const mention = (uri: string) => (uri.startsWith("file:") ? ` @"${fileURLToPath(uri)}" ` : ` ${uri} `);
  let [typed, attached] = ["", ""];
  const pasted = [];
  for (const block of blocks) {
    if (block.type === "text") typed += block.text;
    else if (block.type === "resource_link") typed += mention(block.uri);
    else if (block.type === "image") pasted.push(await storeImage(session.blobs, Buffer.from(block.data, "base64")));
    else if (block.type !== "resource")
      throw new SwornError("invalid", `Sworn does not take ${block.type}. Send text or an image.`);
    else {
      const { resource } = block;
      if (!("text" in resource) || (resource.uri.startsWith("file:") && session.find("flows")))
        typed += mention(resource.uri);
      else attached += `\n\n<file path=${JSON.stringify(resource.uri)}>\n${resource.text}\n</file>`;
    }
  }
  const { text, images = [], asOf } = await expandMentions(typed, session.main);
  images.push(...pasted);
  return { text: text + attached, asOf, images: images.length ? images : undefined };
}

export class Thread {
  readonly updates: Updates;
  private readonly asking = new Map<number, AbortController>();
  private cancels = 0;

  constructor(
    readonly session: Session,
    private readonly client: AgentContext,
    private readonly forms: boolean,
  ) {
    this.updates = new Updates(session, (update) => this.send(update));
  }

  /** Call this once the editor knows the session's id. */
  begin(): void {
    this.session.watch((update) => {
      this.updates.apply(update);
      if (update.type !== "event") return;
      if (isKind(update.event, "question")) void this.ask(update.event);
      else if (isKind(update.event, "answer")) this.asking.get(update.event.body.question)?.abort();
    }, this.updates.seen);
    const byName = new Map(this.session.commands.map((command) => [command.name, command]));
    const availableCommands = [...byName.values()].map(({ name, description, usage }) => ({
      name,
      description,
      input: usage ? { hint: usage } : undefined,
    }));
    this.send({ sessionUpdate: "available_commands_update", availableCommands });
  }

  async prompt(blocks: ContentBlock[]): Promise<StopReason> {
    const cancels = this.cancels;
    const cancelled = () => cancels !== this.cancels;
    try {
      const [first] = blocks;
      const isCommand = first?.type === "text" && /^\/[\w:-]+(\s|$)/.test(first.text);
      const { reason, message } = await (isCommand ? this.command(blocks) : this.turn(blocks, cancelled));
      if (cancelled()) return "cancelled";
      if (reason === "failed") throw new SwornError("unavailable", message ?? "The turn failed.");
      // Not `refusal`, which would promise the editor that the prompt has left the conversation.
      if (reason !== "done" && reason !== "cancelled") this.updates.say(`\n\nStopped: ${message ?? reason}`);
      return STOPS[reason] ?? "end_turn";
    } catch (error) {
      // The protocol asks for this answer even when the cancel made something fail.
      if (cancelled()) return "cancelled";
      throw error;
    } finally {
      this.updates.flush();
    }
  }

  async cancel(): Promise<void> {
    this.cancels++;
    await this.session.cancel();
  }

  /** To the editor, this is a cancel too. */
  close(): Promise<void> {
    this.cancels++;
    return this.session.close();
  }

  /** The choice of model, where there is one. */
  async options(): Promise<SessionConfigOption[]> {
    const route = await this.session.main.chosenRoute().catch(() => undefined);
    if (!route) return [];
    const currentValue = `${route.provider}/${route.model}`;
    const known =
      (await this.session
        .find("models")
        ?.list()
        .catch(() => [])) ?? [];
    const options = [...new Set([currentValue, ...known.map(({ choice }) => choice)])].map((value) => ({
      value,
      name: value,
    }));
    return [{ id: "model", name: "Model", category: "model", type: "select", currentValue, options }];
  }

  private async turn(blocks: ContentBlock[], cancelled: () => boolean): Promise<TurnResult> {
    const { text, ...attached } = await messageFrom(blocks, this.session);
    return cancelled() ? { reason: "cancelled", text: "" } : this.session.send(text, attached);
  }

  private async command(blocks: ContentBlock[]): Promise<TurnResult> {
    const { main } = this.session;
    const before = main.state.ended;
    const words = blocks.map((block) =>
      "text" in block ? block.text : block.type === "resource" ? block.resource.uri : "uri" in block ? block.uri : "",
    );
    const answer = await this.session.command(words.join(""));
    if (answer) this.updates.say(answer.includes("\n") ? fence(answer) : answer);
    const { ended } = main.state;
    return ended && ended !== before ? ended : { reason: "done", text: "" };
  }

  private async ask({ seq, body }: Event<"question">): Promise<void> {
    const { session, client, forms, updates } = this;
    const waiting = new AbortController();
    this.asking.set(seq, waiting);
    updates.flush();
    // A subagent's call is not on the editor's screen, so its question gets a line of its own.
    const shown = body.call !== undefined && updates.knows(body.call) ? body.call : undefined;
    const toolCallId = shown ?? `question-${seq}`;
    if (!shown) this.send({ sessionUpdate: "tool_call", toolCallId, title: "Question", status: "pending" });
    const answer = await askEditor(
      { client, sessionId: session.id, toolCallId, forms, signal: waiting.signal },
      body,
    ).catch((error) => ({ allow: false, by: "sworn", text: `The editor could not ask: ${messageOf(error)}` }));
    this.asking.delete(seq);
    if (!shown)
      this.send({ sessionUpdate: "tool_call_update", toolCallId, status: answer.allow ? "completed" : "failed" });
    await session.answer(seq, answer).catch(() => {}); // a cancel has answered it already
  }

  private send(update: SessionUpdate): void {
    // An editor that has gone ends the connection, which closes the session.
    this.client.notify("session/update", { sessionId: this.session.id, update }).catch(() => {});
  }
}
