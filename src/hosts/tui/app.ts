// The terminal interface: its session, its dialogs, and what comes of each line.
import { MAIN, messageOf, type Route, readEvents, type Session, SwornError, type Update } from "../../plugin/index.ts";
import type { Agent } from "../../sdk/agent.ts";
import { choiceOf } from "../view/footer.ts";
import { isMessage, sentIn, typedIn } from "../view/input.ts";
import type { Input, Outcome } from "../view/live.ts";
import { View } from "../view/view.ts";
import { Attached, type Source, sourceOf } from "./attached.ts";
import { Composer } from "./composer.ts";
import { Controls } from "./controls.ts";
import { type Ask, Dialog } from "./dialog.ts";
import { Display } from "./display.ts";
import { helpText } from "./help.ts";
import { keyboard } from "./keyboard.ts";
import { Keys } from "./keys.ts";
import { Questions } from "./questions.ts";
import { Screen } from "./screen.ts";

const HINT_MS = 1000;
const HISTORY = 100;

export class App {
  attached: Attached;
  keys: Keys;
  /** The lane on show. */
  lane = MAIN;
  /** A command that has not answered yet. */
  running?: { line: string; since: number };
  hint?: string;
  readonly composer: Composer;
  readonly screen: Screen;
  readonly display: Display;
  private readonly questions = new Questions(this);
  private readonly dialogs: Dialog[] = [];
  private readonly controls = new Controls(this);
  private leaving = false;
  private leave = () => {};

  constructor(
    readonly agent: Agent,
    source: Source,
    /** False if flags were given, which a session that another process runs would not obey. */
    private readonly mayJoin: boolean,
  ) {
    const listener = keyboard({
      key: (sequence) => this.attempt(() => this.controls.key(sequence)),
      paste: (text) => this.attempt(() => (this.dialog ?? this.composer).paste(text)),
      focus: (focused) => {
        this.controls.focused = focused;
      },
    });
    this.screen = new Screen(listener, () => this.display.resized());
    this.display = new Display(this.screen, this);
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
    return this.dialogs.at(-1) ?? (this.controls.typing ? undefined : this.questions.dialog);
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
    this.remember(attached.view);
    // When the other process leaves the session, this one takes it over.
    const takeOver = () => this.attached === attached && !this.leaving && this.attempt(() => this.switchTo(source.id));
    if ("closed" in source.live) void source.live.closed.then(takeOver);
    return attached;
  }

  private remember(view: View): void {
    for (const text of sentIn(view).slice(-HISTORY)) this.composer.remember(text);
  }

  /** From the record and not from a file of its own, so that what is erased there is gone here too. */
  async recallLastSession(): Promise<void> {
    const stored = await this.agent.read().catch(() => undefined); // the folder may have none
    if (stored) this.remember(new View(readEvents(stored.bytes)));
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
  attempt(job: () => unknown): void {
    this.display.now();
    (async () => job())().catch((error) => {
      this.attached.view.notice(messageOf(error), "error");
      if (this.lane !== MAIN) this.watch(MAIN);
      this.display.changed();
    });
  }

  private onUpdate(update?: Update): void {
    this.questions.sync();
    if (update?.type === "event") this.controls.announce(update.event);
    this.display.changed();
  }

  flash(hint: string): void {
    this.hint = hint;
    setTimeout(() => {
      if (this.hint === hint) this.hint = undefined;
      this.display.now();
    }, HINT_MS);
  }

  async submit(input: Input): Promise<void> {
    const { attached } = this;
    const running = { line: input.text, since: Date.now() };
    const isCommand = !isMessage(input.text);
    if (isCommand) this.running = running;
    // Its answer is shown in the conversation.
    if (isCommand && this.lane !== MAIN) this.watch(MAIN);
    let outcome: Outcome;
    try {
      outcome = await attached.live.submit({ ...input, lane: this.lane });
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

  async carryOut(outcome: Outcome, line?: string): Promise<void> {
    const { view, local } = this.attached;
    switch (outcome.type) {
      case "text":
        view.notice(outcome.text, "info", Date.now(), line);
        break;
      case "help":
        view.notice(helpText(outcome.commands, this.keys), "info", Date.now(), line);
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
        this.composer.restore(typedIn(outcome));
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

  watch(lane: string): void {
    this.lane = lane;
    this.display.redraw();
  }

  /** The other session opens first, so that a failure leaves this one as it was. */
  private async switchTo(id: string | undefined): Promise<void> {
    const { agent, attached: before } = this;
    if (id === before.source.id && before.local) return;
    const source = await sourceOf(agent, id ? agent.open(id) : this.fresh(before.info?.route), id, this.mayJoin);
    this.attached = this.attach(source);
    this.watch(MAIN);
    await before.close();
    await this.begin();
  }

  /** A new session goes on with the model of the last. */
  private async fresh(route: Route | undefined): Promise<Session> {
    const session = await this.agent.start();
    if (route) await session.main.setModel(choiceOf(route)).catch((error) => session.notice(messageOf(error)));
    return session;
  }
}
