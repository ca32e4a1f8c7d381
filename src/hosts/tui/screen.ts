// Finished lines are printed once and left to the terminal's scrollback. Only the few lines under them are repainted.
import { ProcessTerminal } from "@earendil-works/pi-tui/dist/terminal.js";
import { CURSOR_MARKER } from "@earendil-works/pi-tui/dist/tui.js";
import { oneLine, printable } from "../../core/text.ts";
import { clip, STYLE_CODE, widthOf } from "./style.ts";

/** One update to the eye, and no wrapping: a line that the terminal measures wider than we do is clipped. */
const BEGIN_FRAME = "\x1b[?2026h\x1b[?7l";
const END_FRAME = "\x1b[?7h\x1b[?2026l";
/** More than a window has. */
const ROWS_KEPT = 500;
/** Hides the cursor, reports focus and saves the window's title. */
const ENTER = "\x1b[?25l\x1b[?1004h\x1b[22;0t";
const LEAVE = "\x1b[?25h\x1b[?1004l\x1b[23;0t\x1b[>4;0m";

const up = (rows: number) => (rows > 0 ? `\x1b[${rows}A` : "");

/** The last defence: whatever made the line, only its styles are obeyed, and it takes one row. */
function row(line: string, width: number): string {
  const parts = line
    .split(STYLE_CODE)
    .map((part, index) => (index % 2 ? part : printable(part).replace(/[\n\t]/g, " ")));
  return `\x1b[2K${clip(parts.join(""), width, "")}\x1b[0m`;
}

/** What is printed again: everything, or no more than the window holds. */
export type Reach = "all" | "window";

export class Screen {
  readonly terminal = new ProcessTerminal();
  active = false;
  private live: string[] = [];
  /** Where the cursor is, from the top of the live lines. */
  private cursorRow = 0;
  /** The last of the finished lines, with nothing of another program's after them. */
  private printed: string[] = [];
  private clearing?: Reach;
  private title = "";

  constructor(
    private readonly onInput: (sequence: string) => void,
    private readonly onResize: () => void,
  ) {
    // Once the window has closed, both fail. SIGHUP then ends the session in good order.
    process.stdin.on("error", () => {});
    process.stdout.on("error", () => {});
    process.on("exit", () => this.stop());
  }

  start(): void {
    this.active = true;
    this.terminal.start(this.onInput, this.onResize);
    this.terminal.write(ENTER);
  }

  /** The one way out of raw mode. What was finished stays on the screen. */
  stop(): void {
    if (!this.active) return;
    this.active = false;
    this.terminal.write(`\r${up(this.cursorRow)}\x1b[J${LEAVE}`);
    this.terminal.stop();
    this.live = [];
    this.printed = [];
    this.cursorRow = 0;
    this.title = "";
  }

  /** The next frame replaces our own lines in the window. The scrollback, and what the shell printed, stay. */
  clear(reach: Reach): void {
    this.clearing = reach;
  }

  /** How many rows of ours are above the cursor, once a terminal that became narrower has wrapped them. */
  private rowsAbove(): number {
    const lines = [...this.printed, ...this.live.slice(0, this.cursorRow)];
    return lines.reduce((sum, line) => sum + (Math.ceil(widthOf(line) / this.terminal.columns) || 1), 0);
  }

  draw(finished: string[], wanted: string[]): void {
    const { columns, rows } = this.terminal;
    // A line that has scrolled off the top could never be repainted.
    const live = wanted.slice(-rows);
    const before = finished.length || this.clearing ? [] : this.live;
    if (live.length === before.length && live.every((line, at) => line === before[at])) return;
    const above = this.clearing ? this.rowsAbove() : this.cursorRow;
    // Erasing from the top left corner makes some terminals, such as tmux, copy the window to their scrollback.
    let out = `\r${up(above)}${this.clearing ? "\x1b[2K\x1b[C\x1b[J\r" : ""}`;
    // The older lines are in the scrollback already, and dragging a window's edge must not fill it with copies.
    const first = this.clearing === "window" && above >= rows ? Math.max(0, finished.length - rows + live.length) : 0;
    for (const line of finished.slice(first)) out += `${row(line, columns)}\r\n`;
    if (finished.length) {
      const fitted = finished.slice(-ROWS_KEPT).map((line) => clip(line, columns, ""));
      this.printed = [...(this.clearing ? [] : this.printed), ...fitted].slice(-ROWS_KEPT);
    }
    out += live
      .map((line, at) => (line === before[at] ? "" : row(line.replace(CURSOR_MARKER, ""), columns)))
      .join("\r\n");
    if (live.length < this.live.length - finished.length && !this.clearing) out += "\r\n\x1b[J\x1b[A";

    // The cursor is hidden, but an input method opens its window there.
    const marked = live.findIndex((line) => line.includes(CURSOR_MARKER));
    this.cursorRow = marked < 0 ? live.length - 1 : marked;
    const column = widthOf(live[marked]?.split(CURSOR_MARKER)[0] ?? "");
    this.terminal.write(`${BEGIN_FRAME}${out}${up(live.length - 1 - this.cursorRow)}\x1b[${column + 1}G${END_FRAME}`);
    this.live = live;
    this.clearing = undefined;
  }

  /** Outside raw mode. */
  print(lines: string[]): void {
    this.terminal.write(lines.map((line) => `${row(line, this.terminal.columns)}\n`).join(""));
  }

  setTitle(title: string): void {
    if (title !== this.title) this.terminal.setTitle(oneLine(title));
    this.title = title;
  }

  /** A desktop notice where the terminal has them, and its bell. */
  notify(text: string): void {
    this.terminal.write(`\x1b]9;Sworn: ${oneLine(text)}\x1b\\\x07`);
  }
}
