// A program on a terminal, and what that terminal shows.
import xterm, { type IMarker } from "@xterm/headless";
import type { Process } from "../../plugin/index.ts";

export const SIZE = { columns: 120, rows: 40 };
const SCROLLBACK = 2000;
const QUIET_MS = 200;
const LOOK_MS = 5;

export class Screen {
  exitCode?: number;
  private readonly terminal = new xterm.Terminal({
    cols: SIZE.columns,
    rows: SIZE.rows,
    scrollback: SCROLLBACK,
    allowProposedApi: true,
    logLevel: "off",
  });
  private changed = 0;
  /** Where the cursor was at the last look. */
  private seen?: { line?: IMarker; column: number };

  constructor(readonly process: Process) {
    // Programs ask the terminal things, such as where its cursor is, and wait for the answer.
    this.terminal.onData((answer) => void process.write(answer).catch(() => {}));
    void this.follow();
  }

  get applicationKeys(): boolean {
    return this.terminal.modes.applicationCursorKeysMode;
  }

  /** Waits for `until` among what is new or, without it, for a pause. False if the time ran out. */
  async settle(until: string | undefined, ms: number, signal: AbortSignal): Promise<boolean> {
    const began = performance.now();
    for (let searched = -1; this.exitCode === undefined; ) {
      const now = performance.now();
      if (until === undefined) {
        // A program that has only just started may take a while over its first word.
        const patience = this.changed || this.seen ? QUIET_MS : QUIET_MS * 10;
        if (now - Math.max(began, this.changed) > patience) break;
      } else if (searched !== this.changed && this.fresh().includes(until.trimEnd())) break;
      searched = this.changed;
      if (now - began > ms) return false;
      signal.throwIfAborted();
      await new Promise((resolve) => setTimeout(resolve, LOOK_MS));
    }
    return true;
  }

  /** The screen, after the lines that have scrolled off it unseen. */
  look(): string {
    const { baseY, cursorX, cursorY, type, length } = this.terminal.buffer.active;
    const full = type === "alternate";
    const lost = !full && length === SCROLLBACK + SIZE.rows && this.seenLine === 0;
    const text = this.text(Math.min(baseY, full ? 0 : this.seenLine), 0).trimEnd();
    this.seen?.line?.dispose();
    this.seen = { line: this.terminal.registerMarker(), column: cursorX };
    const cursor = `[The cursor is at row ${cursorY + 1}, column ${cursorX + 1}]`;
    return [lost && "[Earlier lines are gone]", text || "[The screen is empty]", full && cursor]
      .filter(Boolean)
      .join("\n");
  }

  private async follow(): Promise<void> {
    try {
      for await (const chunk of this.process.stdout) {
        await new Promise<void>((resolve) => this.terminal.write(chunk, resolve));
        this.changed = performance.now();
      }
    } catch {} // It was cut off, which its exit code tells.
    this.exitCode = await this.process.exited;
  }

  private get seenLine(): number {
    return Math.max(0, this.seen?.line?.line ?? 0);
  }

  private fresh(): string {
    const { type, baseY, cursorY } = this.terminal.buffer.active;
    if (type === "alternate") return this.text(0, 0);
    const cleared = this.seenLine > baseY + cursorY;
    return cleared ? this.text(baseY, 0) : this.text(this.seenLine, this.seen?.column ?? 0);
  }

  /** Wrapped rows are joined again, so that a secret is still found and masked. */
  private text(row: number, column: number): string {
    const buffer = this.terminal.buffer.active;
    let first = row;
    while (!column && first && buffer.getLine(first)?.isWrapped) first--;
    let text = "";
    for (let at = first; at < buffer.length; at++) {
      const goesOn = buffer.getLine(at + 1)?.isWrapped;
      text += buffer.getLine(at)?.translateToString(true, at === first ? column : 0) + (goesOn ? "" : "\n");
    }
    return text;
  }
}
