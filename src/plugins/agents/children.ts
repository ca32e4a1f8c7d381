// A session's subagents, as its record has them, and the rules that hold the whole tree.
import { ancestry, waitFor } from "../../plugin/background.ts";
import { type Action, type End, type Host, type Lane, SwornError, type Verdict } from "../../plugin/index.ts";
import { Child } from "./child.ts";
import type { Start } from "./events.ts";
import { type AgentType, findTypes } from "./types.ts";

const DEPTH = 2;
const MAX_RUNNING = 100;
/** These have effects only through the walls or through further calls. */
const WALLED = new Set(["bash", "agent", "workflow"]);

export class Children {
  readonly all = new Map<string, Child>();
  private readonly interrupted: Set<Child>;
  private found?: Promise<AgentType[]>;

  constructor(readonly host: Host) {
    const { byKind } = host.session().state;
    for (const { lane, body } of byKind["agents.start"] ?? []) this.remember(lane, body);
    for (const task of byKind["agents.task"] ?? []) Object.assign(this.all.get(task.lane) ?? {}, { task });
    for (const done of byKind["agents.done"] ?? []) Object.assign(this.all.get(done.lane) ?? {}, { done });
    this.interrupted = new Set(this.of().filter(({ owes }) => owes));
  }

  types(): Promise<AgentType[]> {
    this.found ??= findTypes(this.host);
    return this.found;
  }

  /** The children that a lane started, or all. */
  of(parent?: Lane): Child[] {
    return [...this.all.values()].filter(({ start }) => !parent || start.options.from.lane === parent.name);
  }

  /** A lane reaches only its own children: another's may be allowed more than it is. */
  get(name: string | undefined, parent?: Lane): Child {
    const known = this.of(parent);
    const child = known.find((each) => each.name === name || each.name === `agent-${name}`);
    if (child) return child;
    const names = known.slice(-20).map((each) => each.name);
    const cause = name ? `There is no subagent ${name}.` : "Name a subagent.";
    throw new SwornError(
      "not_found",
      `${cause} ${names.length ? `There are: ${names.join(", ")}.` : "None has started."}`,
    );
  }

  list(parent?: Lane): string {
    const lines = this.of(parent).map(({ name, status, start: { type, title } }) =>
      [name, status, type && `(${type})`, title].filter(Boolean).join("  "),
    );
    return lines.join("\n") || "No subagent has started.";
  }

  /** Throws unless this lane may set one more child to work. */
  admit(parent: Lane): void {
    const { agentDepth = DEPTH, maxAgents = MAX_RUNNING } = this.host.settings;
    if (ancestry(parent).length > agentDepth)
      throw new SwornError(
        "limit",
        `Subagents go at most ${agentDepth} deep (the setting agentDepth). Do this yourself.`,
      );
    if (this.of().filter(({ running }) => running).length >= maxAgents)
      throw new SwornError("limit", `${maxAgents} subagents are running (the setting maxAgents). Wait for one to end.`);
  }

  create(name: string, start: Start): Child {
    const child = this.remember(name, start);
    child.lane.append({ kind: "agents.start", body: start, labels: child.lane.state.labels });
    return child;
  }

  private remember(name: string, start: Start): Child {
    const child = new Child(name, start, () => {
      // After a crash, its parent's lane has to be taken up first.
      const parent = this.all.get(start.options.from.lane)?.lane ?? this.host.session().main;
      return parent.session.lane(name, start.options);
    });
    this.all.set(name, child);
    return child;
  }

  isReadOnly(lane: Lane): boolean {
    return ancestry(lane).some(({ name }) => this.all.get(name)?.start.options.readOnly);
  }

  /** A read-only lane's walls hold files and commands. This holds every other tool with effects. */
  judge(action: Action, lane: Lane): Verdict | undefined {
    if (action.type !== "call" || action.tool.readOnly || !this.isReadOnly(lane)) return undefined;
    const { tool, access } = action;
    if (WALLED.has(tool.name) && !access.network && !access.write?.length) return undefined;
    return { decision: "deny", reason: "This subagent is read-only." };
  }

  /**
   * What a crash interrupted goes on when the session next works, and not when it is merely opened. The lane has no
   * open call now, so a child that one waited for, and did not take up, is stopped and reports what it has.
   */
  private async takeUp(lane: Lane): Promise<void> {
    for (const child of this.interrupted) {
      const { task, start } = child;
      if (!task?.body.background && start.options.from.lane !== lane.name) continue;
      this.interrupted.delete(child);
      if (task?.body.background) void child.report();
      else if (task && child.owes && !child.running) {
        await this.takeUp(child.lane);
        child.assign(task.body.key, true);
        await child.cancel("A crash cut off the call that waited for it. Check what it did before you repeat it.");
      }
    }
  }

  async beforeStep(lane: Lane): Promise<End | undefined> {
    await this.takeUp(lane);
    const { name, state } = lane;
    const most = this.all.get(name)?.start.maxSteps;
    if (most === undefined || (state.turn?.steps ?? 0) < most) return undefined;
    return { reason: "limit", message: `It reached its limit of ${most} steps.` };
  }

  /** Only a user's lane can be woken later. Any other stays in its turn until a report comes. */
  async beforeEnd(lane: Lane): Promise<undefined> {
    await this.takeUp(lane);
    const working = this.of(lane).flatMap(({ running }) => running ?? []);
    if (working.length && (lane.parent || !lane.session.interactive)) await waitFor(Promise.race(working), lane);
  }

  async cancelUnder(parent?: Lane): Promise<undefined> {
    const why = parent ? "The agent that started it stopped." : "The session was closed.";
    const working = this.of(parent).filter(({ running }) => running);
    await Promise.all(working.map((child) => child.cancel(why)));
  }
}
