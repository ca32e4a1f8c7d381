// What each key does, and what the keys tell of whether the user is there.
import { matchesKey } from "@earendil-works/pi-tui/dist/keys.js";
import { type Entry, isKind, MAIN, type Message } from "../../core/events.ts";
import type { Action } from "../../settings/keys.ts";
import { ENDINGS } from "../view/format.ts";
import { pastedIn, typedIn } from "../view/input.ts";
import { cancelLine, waitingIn } from "../view/lanes.ts";
import type { App } from "./app.ts";

/** Two presses within this time are a pair. */
const TWICE_MS = 1000;
const TYPING_MS = 800;
/** For a terminal that does not report its focus. */
const AWAY_MS = 5000;

export class Controls {
  focused?: boolean;
  private lastPress: { action?: Action; at: number } = { at: 0 };
  private typedAt = 0;

  constructor(private readonly app: App) {}

  get typing(): boolean {
    return Date.now() - this.typedAt < TYPING_MS;
  }

  key(sequence: string): unknown {
    const action = this.app.keys.actionOf(sequence);
    const twice = action === this.lastPress.action && Date.now() - this.lastPress.at < TWICE_MS;
    const dialog = this.app.dialog;
    this.lastPress = { action: dialog ? undefined : action, at: Date.now() };
    this.app.hint = undefined;
    if (dialog) return dialog.key(sequence);
    const { composer } = this.app;
    if (!action && composer.empty && !composer.hasHistory && matchesKey(sequence, "up")) return this.recall(sequence);
    const done = action && this.act(action, sequence, twice);
    if (!action) composer.key(sequence);
    this.typedAt = composer.empty ? 0 : Date.now();
    return done;
  }

  private async recall(up: string): Promise<void> {
    await this.app.recallLastSession();
    if (this.app.composer.empty) this.app.composer.key(up);
    this.app.display.now();
  }

  private act(action: Action, sequence: string, twice: boolean): unknown {
    const { composer, display } = this.app;
    const busy = this.app.attached.busy || this.app.running !== undefined;
    switch (action) {
      case "send":
        return composer.send();
      case "queue": {
        const input = composer.take();
        return input && this.app.submit({ ...input, mode: "queue" });
      }
      case "newLine":
        return composer.newLine();
      case "cancel":
        if (composer.completing) return composer.dismiss();
        if (this.app.lane !== MAIN) return this.app.watch(MAIN);
        if (busy) return this.cancel();
        return twice && composer.empty && this.app.submit({ text: "/tree" });
      case "clear":
        if (twice && composer.empty) return this.app.quit();
        if (composer.take()) return undefined;
        if (this.app.lane !== MAIN) return this.app.submit({ text: cancelLine(this.app.lane) });
        this.app.flash(`${this.app.keys.name("clear")} again leaves`);
        return busy && this.cancel();
      case "quit":
        return composer.empty ? this.app.quit() : composer.key(sequence);
      case "editQueued":
        return this.editQueued();
      case "expand":
      case "thinking": {
        const part = action === "expand" ? "expanded" : "thinking";
        display.shown[part] = !display.shown[part];
        return display.redraw();
      }
      case "effort":
        return this.nextEffort();
      case "model":
        return this.app.submit({ text: "/model" });
      case "editor":
        return this.outside(async () => {
          composer.text = await (await import("./outside.ts")).editOutside(composer.text, this.app.agent.paths.data);
        });
      case "pasteImage":
        return this.pasteImage();
      case "suspend":
        // To the whole group, as the terminal itself would. The call returns once the shell has resumed us.
        return this.outside(async () => void process.kill(0, "SIGTSTP"));
    }
  }

  /** Lends the terminal to another program. The agent works on meanwhile. */
  private async outside(job: () => Promise<void>): Promise<void> {
    this.app.screen.stop();
    try {
      await job();
    } finally {
      this.app.screen.start();
      this.app.display.draw();
    }
  }

  private async pasteImage(): Promise<void> {
    this.app.composer.paste(this.app.composer.label(await (await import("./outside.ts")).clipboardImage()));
    this.app.display.now();
  }

  private async cancel(): Promise<void> {
    if (this.lastPress.action === "cancel") this.lastPress.action = undefined; // a second press is not for the history
    await this.restore(await this.app.attached.live.cancel());
  }

  private async editQueued(): Promise<void> {
    const { view, live } = this.app.attached;
    const last = waitingIn(view.state, MAIN).at(-1);
    const message = last && (await live.withdraw(last.seq));
    if (message) await this.restore([message]);
  }

  private async restore(messages: Message[]): Promise<void> {
    const { composer, attached } = this.app;
    for (const message of messages.filter(({ from }) => !from).reverse()) {
      composer.restore(
        typedIn(message),
        await Promise.all(pastedIn(message).map((ref) => attached.live.readBlob(ref))),
      );
    }
    this.app.display.now();
  }

  private async nextEffort(): Promise<void> {
    const { attached } = this.app;
    const outcome = await attached.live.submit({ text: "/effort" });
    if (outcome.type !== "pick") return this.app.carryOut(outcome);
    const { choices } = outcome;
    const next = choices[(choices.findIndex(({ current }) => current) + 1) % choices.length];
    if (next) await attached.live.submit({ text: next.line });
    await attached.refresh();
  }

  announce(event: Entry): void {
    const away = this.focused === undefined ? Date.now() - this.lastPress.at > AWAY_MS : !this.focused;
    if (!away || !this.app.screen.active || this.app.attached.preferences.notify === false) return;
    if (event.kind === "question") this.app.screen.notify("An answer is needed");
    if (isKind(event, "end") && event.lane === MAIN) this.app.screen.notify(ENDINGS[event.body.reason]);
  }
}
