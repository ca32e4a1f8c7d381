import { hash } from "node:crypto";
import * as z from "zod/mini";
import type { OutsideAgent } from "../../plugin/agents.ts";
import { cancellable, waitFor } from "../../plugin/background.ts";
import { oneLine, SwornError, type ToolContext, type ToolOutput, tool } from "../../plugin/index.ts";
import type { Child } from "./child.ts";
import type { Children } from "./children.ts";
import type { Report, Start } from "./events.ts";
import { type AgentType, limitsOf, modelOf, toolsOf } from "./types.ts";

const MANUAL = `Give a task to a subagent and get its final answer. It starts with an empty context, so say all that it needs. \
Calls in one reply run in parallel.
type: a named agent. inherit: it starts from your context. readOnly: it can change nothing.
background: you go on, and its answer comes as a message.
worktree: it works in a git worktree of the last commit, and its work comes back as a branch.
With child, the task is a further message to that subagent. action: list your subagents, or wait for or cancel a child.`;

// It is in the message, and not the system prompt, so that a child can use its parent's cached prefix.
const ROLE = "You are a subagent. Do only this task. Your last message is all that is passed on, so make it complete.";

const flag = z.optional(z.boolean());
const input = z.object({
  task: z.optional(z.string()),
  type: z.optional(z.string()),
  inherit: flag,
  readOnly: flag,
  background: flag,
  worktree: flag,
  child: z.optional(z.string()),
  action: z.optional(z.enum(["list", "wait", "cancel"])),
});
type Args = z.infer<typeof input>;

/** A reply's calls, and a workflow's, are numbered by the record. Any other id may come again in a later turn. */
function keyOf({ call, lane }: ToolContext): string {
  if (/^\d+\.\d+(\/\d+)?$/.test(call)) return call;
  return hash("sha256", `${lane.name} ${lane.state.turn?.seq} ${call}`).slice(0, 10);
}

const outputOf = (child: Child, { reason, text, asOf }: Report): ToolOutput => ({
  text,
  asOf,
  status: reason === "done" ? "ok" : reason === "cancelled" ? "cancelled" : "error",
  labels: child.lane.state.labels,
  details: { child: child.name, reason },
});

export async function agentTool(children: Children) {
  const { host } = children;
  const types = await children.types();
  const typeOf = (name?: string) => types.find((type) => type.name.toLowerCase() === name?.toLowerCase());
  const outsideOf = (name?: string) => [typeOf(name)].find((type): type is OutsideAgent => !!type && "run" in type);
  const typeNameIn = ({ child, type }: Args) => (child ? children.get(child).start.type : type);

  function requireWritable(what: string, context: ToolContext): void {
    const walled = host.find("workspace") && !context.workspace.mayWrite(context.workspace.root);
    if (walled || children.isReadOnly(context.lane))
      throw new SwornError("denied", `Nothing may be changed now, so ${what} cannot be used. Use a plain subagent.`);
  }

  async function define(name: string, args: Args, type: AgentType | undefined, context: ToolContext): Promise<Start> {
    const { lane, call } = context;
    const start = { title: oneLine(args.task ?? "", 72), type: type?.name };
    const from = { lane: lane.name, call };
    if (type && "run" in type) {
      if (args.inherit || args.worktree || args.readOnly)
        throw new SwornError("invalid", `${type.name} is an outside agent. It takes only task and background.`);
      return { ...start, outside: true, options: { from } };
    }
    const { readOnly, maxSteps } = type ? limitsOf(type) : { readOnly: false, maxSteps: undefined };
    if (args.worktree) requireWritable("a worktree", context);
    const { worktree, root } = args.worktree
      ? await (await import("./worktree.ts")).plan(name, lane, host.paths.data)
      : {};
    const own = type && {
      prompt: await lane.session.mask(type.body),
      tools: toolsOf(type, lane),
      model: await modelOf(type, lane),
    };
    const options = { from, inherit: args.inherit, readOnly: readOnly || args.readOnly, root, ...own };
    return { ...start, maxSteps, worktree, options };
  }

  async function delegate(args: Args, context: ToolContext): Promise<ToolOutput | string> {
    const { lane } = context;
    const key = keyOf(context);
    const name = `agent-${key}`;
    let child = args.child ? children.get(args.child, lane) : children.all.get(name);
    // The same call again, after a crash.
    if (child?.task?.body.key === key) return follow(child, child.report(), context);

    if (!args.task?.trim()) throw new SwornError("invalid", "Give the subagent a task.");
    const task = await lane.session.mask(args.task);
    const typeName = typeNameIn(args);
    const [type, agent] = [typeOf(typeName), outsideOf(typeName)];
    if (child ? child.start.outside && !agent : typeName && !type) {
      const known = types.map((each) => each.name).join(", ") || "none";
      throw new SwornError(
        "not_found",
        `There is no agent named ${typeName}. Leave out type, or give one of: ${known}.`,
      );
    }
    if (child && ((args.readOnly && !children.isReadOnly(child.lane)) || (args.worktree && !child.start.worktree)))
      throw new SwornError("invalid", `${child.name} keeps the walls that it began with. Start a new subagent.`);
    if (agent || child?.start.worktree) requireWritable(agent?.name ?? "a worktree", context);
    if (child?.running) {
      if (agent) throw new SwornError("usage", `${child.name} takes a message only once it has answered.`);
      if (child.task?.body.background) child.assign(key, true);
      child.say(task, lane);
      return `${child.name} is at work, and will read this at its next step.`;
    }
    const start = child?.start ?? (await define(name, { ...args, task }, type, context));
    context.signal.throwIfAborted();
    children.admit(lane);
    child ??= children.create(name, start);
    const isFirst = !child.task;
    child.assign(key, !!args.background);
    if (!agent) child.say(isFirst ? `${ROLE}\n\n${task}` : task, lane);
    return follow(child, child.report(agent && { agent, text: task, context }), context);
  }

  async function follow(child: Child, report: Promise<Report>, { signal }: ToolContext): Promise<ToolOutput> {
    if (child.task?.body.background) {
      const text = `${child.name} is working in the background. Its answer will come as a message.`;
      return { text, details: { started: child.name } };
    }
    const cancel = () => child.cancel("The turn that started it was cancelled.");
    return outputOf(child, await cancellable(signal, cancel, () => report));
  }

  async function control({ action, child: name }: Args, { lane }: ToolContext): Promise<ToolOutput | string> {
    if (action === "list") return children.list(lane);
    const child = children.get(name, lane);
    if (!child.owes) return outputOf(child, await child.report());
    if (action === "cancel") await child.cancel("You cancelled it.");
    else await waitFor(child.report(), lane);
    if (!child.owes && !child.task?.body.background) return outputOf(child, await child.report());
    return `${child.name} ${child.owes ? "is still at work" : "has stopped, and its report comes as a message"}.`;
  }

  const named = types.map(({ name, description }) => `\n- ${name}: ${description}`).join("");
  return tool({
    name: "agent",
    description: named ? `${MANUAL}\nNamed agents:${named}` : MANUAL,
    input,
    parallel: true,
    repeatable: true,
    access: (args) => (args.action ? {} : { sink: "subagent", ...outsideOf(typeNameIn(args))?.access }),
    run: (args, context) => (args.action ? control(args, context) : delegate(args, context)),
  });
}
