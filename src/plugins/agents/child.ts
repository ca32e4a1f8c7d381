// One subagent: it is given a task, works on it, and owes one report, across a crash too.

import type { AgentAnswer, OutsideAgent } from "../../plugin/agents.ts";
import { distinct, tell } from "../../plugin/background.ts";
import { type Event, type Lane, lineage, messageOf, oneLine, type ToolContext, textOf } from "../../plugin/index.ts";
import { inputsOf } from "../../rules/as-of.ts";
import type { Report, Start } from "./events.ts";

const LAST_CALLS = 8;
const LOST = "The harness stopped while it was at work, so its outcome is unknown. Check before you repeat it.";

const failed = (cause: unknown): AgentAnswer => ({ reason: "failed", message: messageOf(cause), text: "" });

type Outside = { agent: OutsideAgent; text: string; context: ToolContext };

export class Child {
  task?: Event<"agents.task">;
  done?: Event<"agents.done">;
  running?: Promise<Report>;
  private stop = new AbortController();

  constructor(
    readonly name: string,
    readonly start: Start,
    private readonly open: () => Lane,
  ) {}

  get lane(): Lane {
    return this.open();
  }

  get owes(): boolean {
    return (this.task?.seq ?? -1) > (this.done?.seq ?? -1);
  }

  get status(): string {
    return this.running ? "running" : this.owes ? "interrupted" : (this.done?.body.reason ?? "idle");
  }

  /** Without `from` the words are the user's. They are recorded at once, in the same commit as the task. */
  say(text: string, from?: Lane): void {
    this.lane.append({ kind: "message", body: { text, mode: "steer", from: from?.name }, labels: from?.state.labels });
  }

  assign(key: string, background: boolean): void {
    this.task = this.lane.append({ kind: "agents.task", body: { key, background } });
  }

  /** The report on the last task. If that is unfinished, the work starts or goes on. */
  report(outside?: Outside): Promise<Report> {
    if (!this.owes) return Promise.resolve(this.done?.body as Report);
    if (!this.running) {
      this.stop = new AbortController();
      this.running = this.work(outside);
      this.running.catch((error) => this.lane.session.notice(`${this.name} could not report: ${messageOf(error)}`));
    }
    return this.running;
  }

  async cancel(why: string): Promise<void> {
    if (!this.owes) return;
    const report = this.report();
    this.stop.abort(why);
    await this.lane.cancel();
    await report;
  }

  private async work(outside?: Outside): Promise<Report> {
    const { lane } = this;
    const { worktree } = this.start;
    let answer: AgentAnswer;
    let text: string;
    try {
      // A message that comes while the work is being put away belongs to this task.
      do {
        await lane.session.commit();
        answer = await this.attempt(outside).catch(failed);
        if (this.stop.signal.aborted && answer.reason !== "done")
          answer = { ...answer, reason: "cancelled", message: this.stop.signal.reason };
        const kept = worktree && (await (await import("./worktree.ts")).leave(worktree, this.start.title));
        text = await lane.session.mask([this.describe(answer), kept].filter(Boolean).join("\n\n"));
      } while (answer.reason === "done" && lane.state.inbox.length && !this.stop.signal.aborted);
    } finally {
      this.running = undefined;
    }
    const { reason, memory, labels = [] } = answer;
    const read = lineage(lane.session.state, lane.state.leaf).flatMap(inputsOf);
    const asOf = distinct(this.start.outside ? (answer.asOf ?? [{ source: this.name }]) : read);
    const body = { reason, text, asOf, memory };
    this.done = lane.append({ kind: "agents.done", body, labels: [...lane.state.labels, ...labels] });
    if (this.task?.body.background) {
      const news = reason === "done" ? `${this.name} is done.\n\n${text}` : text;
      tell(lane.parent as Lane, { from: this.name, text: news, asOf }, lane.state.labels);
    }
    return this.done.body;
  }

  private async attempt(outside: Outside | undefined): Promise<AgentAnswer> {
    const { worktree } = this.start;
    if (worktree) {
      const { requireUnguarded, enter } = await import("./worktree.ts");
      await requireUnguarded(worktree, this.lane.session.main); // the settings may have changed since it began
      await enter(worktree);
    }
    return this.start.outside ? this.ask(outside) : this.think();
  }

  private async think(): Promise<AgentAnswer> {
    const { lane } = this;
    const { turn, inbox, ended } = lane.state;
    const cancelled: AgentAnswer = { reason: "cancelled", text: "" };
    if (this.stop.signal.aborted) return cancelled;
    // Its turn had ended before a crash. To resume it would give a child that failed a second try.
    if (!turn && !inbox.length) return ended ?? cancelled;
    const result = await lane.resume();
    return result && result !== ended ? result : cancelled;
  }

  private async ask(outside: Outside | undefined): Promise<AgentAnswer> {
    if (!outside) return failed(LOST);
    this.stop.signal.throwIfAborted();
    const { agent, text, context } = outside;
    const own = { signal: this.stop.signal, child: this.name, memory: this.done?.body.memory };
    // A spread would ask for the workspace, which a session need not have.
    const copy = Object.defineProperties({} as ToolContext, Object.getOwnPropertyDescriptors(context));
    return agent.run(text, Object.assign(copy, own));
  }

  private describe({ reason, message, text }: AgentAnswer): string {
    if (reason === "done") return text || "[It gave no answer.]";
    const since = this.task?.seq ?? 0;
    const replies = this.lane.state.context.flatMap((item) => (item.type === "reply" && item.seq > since ? item : []));
    const words = text || replies.map(({ parts }) => textOf(parts)).findLast((said) => said.trim());
    const calls = replies.flatMap(({ parts }) => parts.filter((part) => part.type === "call")).slice(-LAST_CALLS);
    return [
      `${this.name} did not finish. It stopped as "${reason}". ${message ?? ""}`.trim(),
      words && `Its last words:\n${words}`,
      calls.length && `Its last calls:\n${calls.map(({ name, args }) => `${name} ${oneLine(args)}`).join("\n")}`,
    ]
      .filter(Boolean)
      .join("\n\n");
  }
}
