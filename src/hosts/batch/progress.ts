// A bar on a terminal, and a line for each task anywhere else.
import { formatDollars, oneLine } from "../../plugin/index.ts";
import { show, warn } from "../cli/output.ts";
import { ENDINGS, formatDuration } from "../view/format.ts";
import type { TaskResult } from "./result.ts";

const WIDTH = 20;

export class Progress {
  spent = 0n;
  private readonly began = Date.now();
  private readonly counts = { done: 0, failed: 0 };
  private readonly live = process.stderr.isTTY && process.env.TERM !== "dumb";

  /** `earlier` are the results that stand from another run. */
  constructor(
    private readonly total: number,
    private readonly earlier: TaskResult[],
  ) {
    for (const { reason } of earlier) this.counts[reason === "done" ? "done" : "failed"]++;
  }

  add({ id, reason, message }: TaskResult): void {
    this.counts[reason === "done" ? "done" : "failed"]++;
    const ending = `${oneLine(id)}: ${ENDINGS[reason]}${message ? `. ${oneLine(message, 300)}` : ""}`;
    if (!this.live) warn(`[${this.figures()}] ${ending}`);
    else if (reason !== "done") this.say(ending);
  }

  say(text: string): void {
    this.clear();
    warn(text);
    this.draw();
  }

  draw(): void {
    if (!this.live) return;
    const filled = Math.floor((WIDTH * (this.counts.done + this.counts.failed)) / this.total);
    this.clear();
    show(`${"█".repeat(filled).padEnd(WIDTH, "░")} ${this.figures()}`.slice(0, (process.stderr.columns || 80) - 1));
  }

  clear(): void {
    if (this.live) process.stderr.write("\r\x1b[K");
  }

  private figures(): string {
    const { done, failed } = this.counts;
    const [ended, left] = [done + failed - this.earlier.length, this.total - done - failed];
    const time = ended && left ? `, ${formatDuration(((Date.now() - this.began) / ended) * left)} left` : "";
    return `${done}/${this.total} done, ${failed} failed, ${formatDollars(this.spent)}${time}`;
  }
}
