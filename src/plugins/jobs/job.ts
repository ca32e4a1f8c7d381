// One command in the background: its unread output, and the news of its end.
import { ancestry, tell } from "../../plugin/background.ts";
import { type Event, type Exit, isKind, joinLabels, type Lane, messageOf, oneLine } from "../../plugin/index.ts";
import type { RunningCommand } from "../../plugin/jobs.ts";
import { Capture, type Captured, MAX_OUTPUT } from "../../plugin/output.ts";
import { serial } from "../../plugin/serial.ts";

const LONGEST_WORD = 4096;
const TAIL = 4000;

export class Job {
  /** Resolves once its end is recorded. */
  readonly ended: Promise<void>;
  how?: string;
  /** Calls that will report its end themselves. */
  waiters = 0;
  /** The end of its output, for the user, whose look must take nothing from the model. */
  tail = "";
  private capture: Capture;
  /** A word that has not ended, which could be half a secret. */
  private held: Buffer = Buffer.alloc(0);
  private readonly inOrder = serial();
  private size = 0;
  private killed?: string;
  private callLabels: string[];

  constructor(
    readonly start: Event<"jobs.start">,
    private readonly running: RunningCommand,
    readonly lane: Lane,
  ) {
    this.capture = this.newCapture();
    this.callLabels = start.labels;
    const unwatch = lane.session.watch((update) => {
      const event = update.type === "event" ? update.event : undefined;
      if (!(isKind(event, "result") || isKind(event, "subresult")) || event.body.call !== start.body.call) return;
      this.callLabels = event.labels;
      unwatch();
    });
    this.ended = running.exited
      .then(describe, (error) => `could not run: ${messageOf(error)}`)
      .then((how) => this.end(this.killed ?? how))
      .catch((error) => lane.session.notice(`The end of job ${start.body.job} was not recorded: ${messageOf(error)}`));
  }

  /** Its call's, wherever its lane has moved since, and those of whatever the lane may have written for it to read. */
  get labels(): string[] {
    return joinLabels(this.callLabels, this.lane.state.labels);
  }

  get status(): string {
    const { time, body } = this.start;
    const state = this.how ?? `has been running for ${((Date.now() - time) / 1000).toFixed(1)} s`;
    return `Job ${body.job} ${state}: ${oneLine(body.command)}`;
  }

  async write(chunk: Uint8Array): Promise<void> {
    this.size += chunk.length;
    if (this.size > MAX_OUTPUT) return void this.kill(`was killed after ${MAX_OUTPUT / 2 ** 30} GiB of output`);
    const data = Buffer.concat([this.held, chunk]);
    const whole = Math.max(...[" ", "\n", "\r"].map((gap) => data.lastIndexOf(gap))) + 1;
    const cut = data.length - whole > LONGEST_WORD ? data.length : whole;
    this.held = data.subarray(cut);
    await this.keep(data.subarray(0, cut)).catch((error) => {
      void this.kill(`was killed, as its output could not be stored (${messageOf(error)})`);
    });
  }

  /** The output since the last read. */
  read(): Promise<Captured> {
    return this.inOrder(() => {
      const unread = this.capture;
      this.capture = this.newCapture();
      return unread.end();
    });
  }

  async kill(how: string): Promise<void> {
    this.killed ??= how;
    await this.running.kill();
    await this.ended;
  }

  private keep(data: Buffer): Promise<void> {
    this.tail = (this.tail + data.subarray(-TAIL).toString()).slice(-TAIL);
    return this.inOrder(() => this.capture.write(data));
  }

  private newCapture(): Capture {
    const { session } = this.lane;
    return new Capture({ blobs: session.blobs, secrets: session.find("credentials")?.secrets() });
  }

  private async end(how: string): Promise<void> {
    await this.keep(this.held);
    this.how = how;
    const unread = this.waiters ? undefined : await this.read();
    const text = unread && (await this.lane.session.mask(`${this.status}\n${unread.text}`.trim()));
    this.lane.append({ kind: "jobs.end", body: { job: this.start.body.job, how } });
    if (!text) return;
    // A subagent that has reported is not started again for this.
    const heir = ancestry(this.lane).find(({ state, parent }) => state.turn || !parent) as Lane;
    if (this.killed && this.size <= MAX_OUTPUT)
      heir.append({ kind: "note", body: { from: "jobs", text }, labels: this.labels });
    else tell(heir, { from: "jobs", text, asOf: [{ source: `job ${this.start.body.job}` }] }, this.labels);
  }
}

const describe = (exit: Exit): string => (exit.ended === "exit" ? `exited with code ${exit.code}` : "was killed");
