// Lays out each frame: the transcript's new lines, and under them all that still changes.
import { MAIN, VERSION } from "../../core/events.ts";
import { oneLine } from "../../core/text.ts";
import { footerOf } from "../view/footer.ts";
import { taskOf } from "../view/lanes.ts";
import type { App } from "./app.ts";
import type { Printer } from "./printer.ts";
import type { Reach, Screen } from "./screen.ts";
import { activityLine, activityOf, footerLines, modeLabel, pendingLines, SPIN_MS } from "./status.ts";
import { accent, bold, dim, joined, magenta, yellow } from "./style.ts";

/** The model's text is drawn this often. A key is drawn at once. */
const FRAME_MS = 33;
/** A command that answers sooner needs no spinner. */
const PATIENCE_MS = 150;

export class Display {
  readonly shown = { expanded: false, thinking: false };
  /** Rises whenever the terminal is cleared. */
  epoch = 0;
  private printing?: typeof import("./printer.ts");
  private printer?: Printer;
  private pending: string[] = [];
  private transcriptLines: string[] = [];
  private stale = true;
  private timer?: NodeJS.Timeout;
  private due = Infinity;
  private queued = false;

  constructor(
    private readonly screen: Screen,
    private readonly app: App,
  ) {}

  /** The editor is drawn before the code for markdown has loaded. */
  async start(): Promise<void> {
    this.pending = this.banner();
    this.draw();
    this.printing = await import("./printer.ts");
    this.changed();
  }

  /** After a key. The transcript is not laid out again for it. */
  now(): void {
    if (this.queued) return;
    this.queued = true;
    queueMicrotask(() => {
      this.queued = false;
      this.draw(false);
    });
  }

  /** After an update. */
  changed(): void {
    this.stale = true;
    this.drawIn(FRAME_MS);
  }

  /** An approval may point at lines above the window, so those must be whole. */
  resized(): void {
    this.redraw(this.app.dialog ? "all" : "window");
  }

  redraw(reach: Reach = "all"): void {
    this.printer = undefined;
    this.pending = this.banner();
    this.screen.clear(reach);
    this.epoch++;
    this.stale = true;
    this.draw();
  }

  /** Once the terminal is restored: what closing the session brought to an end. */
  finish(): void {
    this.layOut();
    this.screen.print(this.pending.splice(0));
  }

  print(lines: string[]): void {
    this.pending = this.pending.concat(lines);
  }

  draw(layOut = true): void {
    if (!this.screen.active) return;
    const { attached, lane } = this.app;
    if (this.printer && this.printer.transcript !== attached.view.lane(lane)) {
      this.redraw();
      return;
    }
    if (layOut && this.stale) this.layOut();
    const { columns, rows } = this.screen.terminal;
    const activity = this.activity();
    const below = this.below(activity, columns, rows);
    const room = Math.max(0, rows - below.length);
    this.screen.draw(this.pending.splice(0), [...(room ? this.transcriptLines.slice(-room) : []), ...below]);
    const { state, questions } = attached.view;
    const mark = questions.length ? "? " : attached.busy ? "● " : "";
    this.screen.setTitle(`${mark}${state.name ?? attached.source.cwd.split("/").at(-1)} · sworn`);
    if (activity || this.app.running || (questions.length && !this.app.dialog)) this.drawIn(SPIN_MS);
  }

  private drawIn(ms: number): void {
    const due = performance.now() + ms;
    if (due >= this.due) return;
    clearTimeout(this.timer);
    this.due = due;
    this.timer = setTimeout(() => {
      this.due = Infinity;
      this.draw();
    }, ms);
  }

  private layOut(): void {
    const { printing } = this;
    if (!printing) return;
    const { attached, lane, keys } = this.app;
    const width = Math.max(12, this.screen.terminal.columns);
    const look = { ...this.shown, width, keys };
    this.printer ??= new printing.Printer(attached.view, attached.view.lane(lane), look, () => this.changed());
    this.print(this.printer.finished());
    this.transcriptLines = this.printer.live();
    this.stale = false;
  }

  private banner(): string[] {
    const { attached, lane } = this.app;
    const { cwd } = attached.source;
    const { home } = this.app.agent.paths;
    const folder = `${cwd}/`.startsWith(`${home}/`) ? `~${cwd.slice(home.length)}` : cwd;
    const title = `${accent("◆")} ${bold("Sworn")} ${dim(VERSION)}`;
    const place = [dim(oneLine(folder)), !attached.local && dim("run by another process")];
    const task = dim(oneLine(taskOf(attached.view.state, lane) ?? ""));
    return ["", joined([title, ...place, lane !== MAIN && magenta(`lane ${lane}`), task])];
  }

  private activity(): string | undefined {
    const { attached, lane, running, dialog, keys } = this.app;
    const transcript = attached.view.lane(lane);
    if (dialog) return undefined;
    const doing = attached.view.questions.length ? yellow("A question waits until you pause") : activityOf(transcript);
    const key = keys.name(lane === MAIN ? "cancel" : "clear");
    if (transcript.turn && (attached.busy || lane !== MAIN)) return activityLine(doing, transcript.turn.began, key);
    if (!running || Date.now() - running.since < PATIENCE_MS) return undefined;
    return activityLine(oneLine(running.line, 40), running.since, key);
  }

  private below(activity: string | undefined, width: number, rows: number): string[] {
    const { attached, composer, dialog, keys, lane, hint } = this.app;
    const { view, info } = attached;
    const facts = footerOf(view.state, info);
    const footer = hint ? [`  ${yellow(hint)}`] : info ? footerLines(facts, width) : [""];
    if (dialog) return ["", ...dialog.render(width, rows - footer.length - 1), ...footer];
    const placeholder =
      lane !== MAIN
        ? `Message ${lane} · ${keys.name("cancel")} goes back`
        : attached.busy
          ? `${keys.name("send")} steers · ${keys.name("queue")} queues`
          : "Describe a task · / commands · @ files · ! shell";
    const above = [...(activity ? [activity] : []), ...pendingLines(view, lane, width, keys)];
    const editor = composer.render(width, placeholder, modeLabel(facts));
    return ["", ...above, ...editor, ...(composer.completing ? [] : footer)];
  }
}
