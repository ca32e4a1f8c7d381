// What the user can do to a session, and what the screen does with the outcome.
import { messageOf } from "../../../core/errors.ts";
import { type Answer, MAIN, type Message } from "../../../core/events.ts";
import { cancelLine, type Input, isMessage, type Outcome, pastedIn, typedIn } from "../../view/index.ts";
import type { Connection } from "./connection.ts";
import { attachment, type Draft } from "./draft.ts";
import { go } from "./route.ts";

export type Shown = Extract<Outcome, { type: "pick" | "help" }>;

export interface Screen {
  show(dialog: Shown | undefined): void;
  showLane(lane: string): void;
  setUp(): void;
  /** Says what a command answered, or what went wrong. */
  say(text: string, level: "info" | "error", command?: string): void;
}

export type Actions = ReturnType<typeof actionsOf>;

export function actionsOf(connection: Connection, draft: Draft, lane: string, screen: Screen) {
  const report = (error: unknown) => screen.say(messageOf(error), "error");
  const cwd = () => connection.info?.cwd ?? connection.view.state.session?.cwd;

  async function carryOut(outcome: Outcome, line: string): Promise<void> {
    switch (outcome.type) {
      case "text":
        return screen.say(outcome.text, "info", line);
      case "pick":
      case "help":
        return screen.show(outcome);
      case "session":
        return go(outcome.id ? { session: outcome.id } : { cwd: cwd() });
      case "edit":
        return draft.restore(typedIn(outcome));
      case "copy":
        await navigator.clipboard.writeText(outcome.text);
        return screen.say("Copied.", "info");
      case "watch":
        return screen.showLane(outcome.lane);
      case "setup":
        return screen.setUp();
      case "quit":
        await connection.call("release");
        return go({ cwd: cwd() });
    }
  }

  async function submit(input: Input): Promise<void> {
    const outcome = await connection.call<Outcome>("submit", input);
    if (input.text.startsWith("/")) connection.refreshInfo();
    await carryOut(outcome, input.text);
  }

  async function takeBack(messages: Message[]): Promise<void> {
    for (const message of messages.filter(({ from }) => !from).reverse()) {
      const images = pastedIn(message).map(async (ref) => attachment(new Blob([await connection.readBlob(ref)])));
      draft.restore(typedIn(message), await Promise.all(images));
    }
  }

  return {
    send(mode: Message["mode"]) {
      const { text, images } = draft;
      // A command takes no images, so they stay for the next message.
      const taken = isMessage(text) ? images : [];
      draft.set("", taken.length ? [] : images);
      submit({ text, mode, lane, images: taken.map(({ base64 }) => base64) }).catch((error) => {
        draft.restore(text, taken);
        report(error);
      });
    },
    async run(line: string, times = 1) {
      screen.show(undefined);
      try {
        for (let done = 0; done < times; done++) await submit({ text: line });
      } catch (error) {
        report(error);
      }
    },
    stop: () =>
      (lane === MAIN ? connection.call<Message[]>("cancel").then(takeBack) : submit({ text: cancelLine(lane) })).catch(
        report,
      ),
    withdraw: (message: number, edit: boolean) =>
      connection
        .call<Message | null>("withdraw", { message })
        .then((taken) => takeBack(taken && edit ? [taken] : []))
        .catch(report),
    answer: (question: number, answer: Omit<Answer, "by">) =>
      connection.call("answer", { question, ...answer }).catch(report),
  };
}
