// Adding, listing and removing schedules, for the model and the user.
import { randomBytes } from "node:crypto";
import * as z from "zod/mini";
import { formatDollars, type Host, messageOf, oneLine, SwornError, tool } from "../../plugin/index.ts";
import { setAside } from "./budget.ts";
import { limitsOf } from "./limits.ts";
import { dueAt, type Schedule, Schedules } from "./store.ts";
import { FORMS, parseWhen } from "./when.ts";

const RUNNER = "Schedules fire only while `sworn schedule run` is running.";
const MAX_SCHEDULES = 1000;

const local = (time: number) => new Date(time).toLocaleString("sv-SE", { timeZoneName: "short" });

type Wanted = { when: string; prompt?: string; budget?: string };

async function add({ when, prompt = "", budget }: Wanted, labels: string[], host: Host): Promise<string> {
  const session = host.session();
  if (host.find("allowance"))
    throw new SwornError("denied", "This session spends from a shared budget, which would not bind a later run.");
  if (!prompt.trim()) throw new SwornError("usage", "There is no prompt to schedule.");
  const store = new Schedules(host.paths);
  if (store.ids().length >= MAX_SCHEDULES)
    throw new SwornError("limit", `There are ${MAX_SCHEDULES} schedules. Remove some with sworn schedule remove.`);
  const schedule: Schedule = {
    id: randomBytes(4).toString("hex"),
    when: parseWhen(when, Date.now()),
    prompt: await session.mask(prompt),
    labels,
    cwd: host.cwd,
    ...(await limitsOf(host)),
  };
  if (budget && !(await session.main.chosenRoute()).price)
    throw new SwornError("settings", "A budget needs a price, and this model has none. Give one with --price IN,OUT.");
  schedule.budget = setAside(session, schedule.id, budget);
  if (session.head) await session.commit();
  await store.add(schedule);
  const source = session.head && session.state.ledger.ceiling !== undefined ? ", taken from this session's budget" : "";
  const money = schedule.budget ? ` All its runs share ${formatDollars(BigInt(schedule.budget))}${source}.` : "";
  return `Schedule ${schedule.id} first runs at ${local(schedule.when.first)}.${money} ${RUNNER}`;
}

/** Of one project folder, or of all. */
export function list(store: Schedules, cwd?: string): { text: string; labels: string[] } {
  const labels: string[] = [];
  const lines = store.ids().flatMap((id) => {
    try {
      const { schedule, progress } = store.get(id) ?? {};
      if (!schedule || !progress || (cwd && schedule.cwd !== cwd)) return [];
      labels.push(...schedule.labels);
      const [due, { last }] = [dueAt(schedule, progress), progress];
      const next = due ? `next at ${local(due)}` : progress.spentOut ? "its budget is spent" : "no more runs";
      const head = [id, schedule.when.cron?.pattern, next, !cwd && schedule.cwd].filter(Boolean).join("  ");
      const past = last ? [`  session ${last.session}: ${oneLine(last.outcome ?? "not finished", 300)}`] : [];
      return [head, `  ${oneLine(schedule.prompt)}`, ...past];
    } catch (error) {
      return messageOf(error);
    }
  });
  return { text: lines.length ? [...lines, RUNNER].join("\n") : "Nothing is scheduled.", labels };
}

export function remove(store: Schedules, id: string): string {
  store.remove(id);
  return `Schedule ${id} is removed.`;
}

export async function command(args: string, host: Host): Promise<string> {
  const store = new Schedules(host.paths);
  if (/^(list)?$/.test(args)) return list(store, host.cwd).text;
  const [, id] = /^remove\s+(\S+)$/.exec(args) ?? [];
  if (id) return remove(store, id);
  const [, when, budget, prompt] = /^(.+?)(?:\s--budget\s+(\S+))?\s--(?:\s(.*))?$/s.exec(args) ?? [];
  if (when) return add({ when, prompt, budget }, [], host);
  throw new SwornError("usage", `Use /schedule, /schedule remove ID or /schedule WHEN -- PROMPT. WHEN is ${FORMS}.`);
}

const text = z.optional(z.string());

export const scheduleTool = (host: Host) =>
  tool({
    name: "schedule",
    description:
      "Run a prompt later, in a new session that knows nothing of this one. The user must approve. " +
      `when is ${FORMS}. budget is dollars for all its runs, out of this session's (half of what is left). ` +
      "remove takes a schedule's id. With no arguments, it lists them.",
    input: z.object({ when: text, prompt: text, budget: z.optional(z.number().check(z.positive())), remove: text }),
    access({ when, prompt, remove }) {
      if (when || prompt) parseWhen(when ?? "", Date.now()); // so that nobody is asked about a mistake
      return when || remove ? { sink: "subagent" } : {};
    },
    run({ when, prompt, budget, remove: id }, { lane }) {
      // Its own limits, such as fewer tools, would not bind the run.
      if (lane.parent && when) throw new SwornError("denied", "A subagent cannot schedule. Say so in your answer.");
      const store = new Schedules(host.paths);
      if (id) return remove(store, id);
      return when ? add({ when, prompt, budget: budget?.toFixed(9) }, lane.state.labels, host) : list(store, host.cwd);
    },
  });
