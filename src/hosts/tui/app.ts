// The terminal interface: what each key and each command's outcome does.
import {
  type Entry,
  isKind,
  MAIN,
  type Message,
  messageOf,
  type Route,
  type Session,
  SwornError,
  type Update,
} from "../../plugin/index.ts";
import type { Agent } from "../../sdk/agent.ts";
import type { Action } from "../../settings/keys.ts";
import { typedPart } from "../view/blocks.ts";
import { ENDINGS } from "../view/format.ts";
import type { Input, Outcome } from "../view/live.ts";
import { Attached, joinRunning, localSource, type Source } from "./attached.ts";
import { Composer } from "./composer.ts";
import { type Ask, Dialog } from "./dialog.ts";
import { Display, type Scene } from "./display.ts";
import { keyboard } from "./keyboard.ts";
import { Keys } from "./keys.ts";
import { Questions } from "./questions.ts";
import { Screen } from "./screen.ts";

/** Two presses within this time are a pair. */
const TWICE_MS = 1000;
const TYPING_MS = 800;
const HISTORY = 100;

export class App implements Scene {
  attached: Attached;
  keys: Keys;
  lane = MAIN;
  running?: Scene["running"];
  hint?: string;
  readonly composer: Composer;
  private readonly screen: Screen;
  private readonly display: Display;
  private readonly questions: Questions;
  private readonly dialogs: Dialog[] = [];
  private lastPress: { action?: Action; at: number } = { at: 0 };
  private typedAt = 0;
  private focused?: boolean;
  private leaving = false;
  private leave = () => {};

  constructor(
    readonly agent: Agent,
    source: Source,
    /** False if flags were given, which a session that another process runs would not obey. */
    private readonly mayJoin: boolean,
  ) {
    const listener = keyboard({
      key: (sequence) => this.attempt(() => this.key(sequence)),
      paste: (text) => this.attempt(() => (this.dialog ?? this.composer).paste(text)),
      focus: (focused) => {
        this.focused = focused;
      },
    });
    this.screen = new Screen(listener, () => this.display.redraw());
    this.display = new Display(this.screen, this);
    this.questions = new Questions(this, this.screen.terminal, this.display, (job) => this.attempt(job));
    this.keys = new Keys(source.preferences.keys);
    this.composer = new Composer(
      { terminal: this.screen.terminal, requestRender: () => this.display.now() },
      (text) => this.attached.live.complete(text),
      (input) => this.attempt(() => this.submit(input)),
    );
    this.attached = this.attach(source);
  }

  /** A question that comes while the user types waits for a pause, so that no key answers it unseen. */
  get dialog(): Dialog | undefined {
    return this.dialogs.at(-1) ?? (Date.now() - this.typedAt > TYPING_MS ? this.questions.dialog : undefined);
  }

  /** Resolves, with the session that was open last, once it is closed and the terminal is as it was. */
  async run(opening: string | undefined): Promise<Attached> {
    const left = new Promise<void>((resolve) => {
      this.leave = resolve;
    });
    try {
      this.screen.start();
      await this.display.start();
      this.attempt(() => this.begin(opening, true));
      await left;
    } finally {
      this.screen.stop();
      await this.attached.close();
    }
    this.display.finish();
    return this.attached;
  }

  quit(): void {
    this.leaving = true;
    this.leave();
  }

  private attach(source: Source): Attached {
    const attached: Attached = new Attached(
      source,
      (update) => this.attached?.source === source && this.onUpdate(update),
    );
    const sent = attached.view.main.blocks.filter((block) => block.type === "user").slice(-HISTORY);
    for (const { text } of sent) this.composer.remember(typedPart(text).typed);
    // When the other process leaves the session, this one takes it over.
    const takeOver = () => this.attached === attached && !this.leaving && this.attempt(() => this.switchTo(source.id));
    if ("closed" in source.live) void source.live.closed.then(takeOver);
    return attached;
  }

  private async begin(opening?: string, atLaunch = false): Promise<void> {
    const { attached } = this;
    this.questions.sync();
    await attached.refresh();
    const session = attached.local?.session;
    const problem = session && attached.info?.problem;
    if (problem && (session.settings.model || session.settings.baseUrl || session.head))
      attached.view.notice(problem, "error");
    if (problem && opening !== "/resume") await this.carryOut({ type: "setup" });
    if (opening) return this.submit({ text: opening });
    if (!session?.main.state.turn || session.main.busy) return;
    if (atLaunch) return this.submit({ text: "/continue" });
    session.notice("The last turn was broken off. /continue finishes it.");
  }

  /** Whatever fails is shown, and the interface goes on. */
  private attempt(job: () => unknown): void {
    this.display.now();
    (async () => job())().catch((error) => {
      this.attached.view.notice(messageOf(error), "error");
      if (this.lane !== MAIN) this.watch(MAIN);
      this.display.changed();
    });
  }

  private onUpdate(update?: Update): void {
    this.questions.sync();
    if (update?.type === "event") this.announce(update.event);
    this.display.changed();
  }

  private announce(event: Entry): void {
    const away = this.focused === undefined ? Date.now() - this.lastPress.at > 5 * TWICE_MS : !this.focused;
    if (!away || !this.screen.active || this.attached.preferences.notify === false) return;
    if (event.kind === "question") this.screen.notify("An answer is needed");
    if (isKind(event, "end") && event.lane === MAIN) this.screen.notify(ENDINGS[event.body.reason]);
  }

  // Keys

  private key(sequence: string): unknown {
    const action = this.keys.actionOf(sequence);
    const twice = action === this.lastPress.action && Date.now() - this.lastPress.at < TWICE_MS;
    const dialog = this.dialog;
    this.lastPress = { action: dialog ? undefined : action, at: Date.now() };
    this.hint = undefined;
    if (dialog) return dialog.key(sequence);
    const done = action && this.act(action, sequence, twice);
    if (!action) this.composer.key(sequence);
    this.typedAt = this.composer.empty ? 0 : Date.now();
    return done;
  }

  private act(action: Action, sequence: string, twice: boolean): unknown {
    const { composer, display } = this;
    const busy =
      this.attached.view.main.turn !== undefined ||
      this.attached.local?.session.main.busy ||
      this.running !== undefined;
    switch (action) {
      case "send":
        return composer.send();
      case "queue": {
        const input = composer.take();
        return input && this.submit({ ...input, mode: "queue" });
      }
      case "newLine":
        return composer.newLine();
      case "cancel":
        if (composer.completing) return composer.dismiss();
        if (this.lane !== MAIN) return this.watch(MAIN);
        if (busy) return this.cancel();
        return twice && composer.empty && this.submit({ text: "/tree" });
      case "clear":
        if (twice) return this.quit();
        if (composer.take()) return undefined;
        this.flash(`${this.keys.name("clear")} again leaves`);
        return busy && this.cancel();
      case "quit":
        return composer.empty ? this.quit() : composer.key(sequence);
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
        return this.submit({ text: "/model" });
      case "editor":
        return this.outside(async () => {
          composer.text = await (await import("./outside.ts")).editOutside(composer.text, this.agent.paths.data);
        });
      case "pasteImage":
        return this.pasteImage();
      case "suspend":
        // To the whole group, as the terminal itself would. The call returns once the shell has resumed us.
        return this.outside(async () => void process.kill(0, "SIGTSTP"));
    }
  }

  private flash(hint: string): void {
    this.hint = hint;
    setTimeout(() => {
      if (this.hint === hint) this.hint = undefined;
      this.display.now();
    }, TWICE_MS);
  }

  /** Lends the terminal to another program. The agent works on meanwhile. */
  private async outside(job: () => Promise<void>): Promise<void> {
    this.screen.stop();
    try {
      await job();
    } finally {
      this.screen.start();
      this.display.draw();
    }
  }

  private async pasteImage(): Promise<void> {
    this.composer.paste(this.composer.label(await (await import("./outside.ts")).clipboardImage()));
    this.display.now();
  }

  private async cancel(): Promise<void> {
    if (this.lastPress.action === "cancel") this.lastPress.action = undefined; // a second press is not for the history
    this.restore(await this.attached.live.cancel());
  }

  private async editQueued(): Promise<void> {
    const { view, live } = this.attached;
    const last = view.inbox.findLast(({ from }) => !from);
    const message = last && (await live.withdraw(last.seq));
    if (message) this.restore([message]);
  }

  private restore(messages: Message[]): void {
    const own = messages.filter(({ from }) => !from);
    if (own.length) this.composer.restore(own.map(({ text }) => typedPart(text).typed).join("\n\n"));
    this.display.now();
  }

  private async nextEffort(): Promise<void> {
    const { attached } = this;
    const outcome = await attached.live.submit({ text: "/effort" });
    if (outcome.type !== "pick") return this.carryOut(outcome);
    const { choices } = outcome;
    const next = choices[(choices.findIndex(({ current }) => current) + 1) % choices.length];
    if (next) await attached.live.submit({ text: next.line });
    await attached.refresh();
  }

  // Lines, and what comes of them

  private async submit(input: Input): Promise<void> {
    const { attached } = this;
    const running = { line: input.text, since: Date.now() };
    const isCommand = /^[/!]/.test(input.text);
    if (isCommand) this.running = running;
    if (this.lane !== MAIN) this.watch(MAIN);
    let outcome: Outcome;
    try {
      outcome = await attached.live.submit(input);
    } catch (error) {
      // A command is short and in the history. A message may have taken long to write.
      if (!isCommand) this.composer.restore(input.text);
      throw error;
    } finally {
      if (this.running === running) this.running = undefined;
    }
    if (!isCommand) return;
    void attached.refresh().then(() => {
      this.keys = new Keys(this.attached.preferences.keys);
    });
    await this.carryOut(outcome, input.text);
  }

  private async carryOut(outcome: Outcome, line?: string): Promise<void> {
    const { view, local } = this.attached;
    switch (outcome.type) {
      case "text":
        view.notice(outcome.text, "info", Date.now(), line);
        break;
      case "help":
        view.notice((await import("./help.ts")).helpText(outcome.commands, this.keys), "info", Date.now(), line);
        break;
      case "pick": {
        const chosen = (await this.ask(outcome))?.choice;
        if (chosen) await this.submit({ text: chosen.line });
        break;
      }
      case "session":
        await this.switchTo(outcome.id);
        break;
      case "edit":
        this.composer.restore(typedPart(outcome.text).typed);
        break;
      case "copy":
        (await import("./outside.ts")).copy(outcome.text);
        this.flash("Copied the last reply");
        break;
      case "watch":
        this.watch(outcome.lane);
        break;
      case "setup": {
        if (!local) throw new SwornError("usage", "Another process runs this session. Connect a model there.");
        const said = await (await import("./setup.ts")).connectModel(local, this.ask);
        await this.attached.refresh();
        if (said || !this.attached.info?.route) view.notice(said ?? "No model is connected. /login connects one.");
        break;
      }
      case "quit":
        this.quit();
    }
    this.display.changed();
  }

  private readonly ask: Ask = (spec) =>
    new Promise((resolve) => {
      const dialog = new Dialog(spec, (chosen) => {
        this.dialogs.splice(this.dialogs.indexOf(dialog), 1);
        resolve(chosen);
      }) as unknown as Dialog;
      this.dialogs.push(dialog);
      this.display.now();
    });

  private watch(lane: string): void {
    this.lane = lane;
    this.display.redraw();
  }

  /** The other session opens first, so that a failure leaves this one as it was. */
  private async switchTo(id: string | undefined): Promise<void> {
    const { agent, attached: before } = this;
    if (id === before.source.id && before.local) return;
    const source = await (id ? agent.open(id) : this.fresh(before.info?.route)).then(
      (session) => localSource(agent, session),
      (error) => (this.mayJoin ? joinRunning(agent, id, error) : Promise.reject(error)),
    );
    this.attached = this.attach(source);
    this.watch(MAIN);
    await before.close();
    await this.begin();
  }

  /** A new session goes on with the model of the last. */
  private async fresh(route: Route | undefined): Promise<Session> {
    const session = await this.agent.start();
    const choice = route && `${route.provider}/${route.model}${route.effort ? `:${route.effort}` : ""}`;
    if (choice) await session.main.setModel(choice).catch((error) => session.notice(messageOf(error)));
    return session;
  }
}
