// The permission gate. Every call and every request passes it, whatever is mounted.
import { messageOf } from "../core/errors.ts";
import { joinLabels } from "../core/labels.ts";
import { joinWalls, type Walls } from "../core/workspace.ts";
import type { Action, Verdict } from "../plugin/parts.ts";
import { untilDeadline } from "./deadline.ts";
import type { LiveLane } from "./lane.ts";

type Ask = Verdict & { decision: "ask" };
export type Passage = { ok: true; walls?: Walls; labels: string[] } | { ok: false; reason: string };

export async function pass(lane: LiveLane, action: Action): Promise<Passage> {
  const approved = new Set<string>();
  const { signal } = lane;
  // An answer can take minutes, so the policies are asked again after it.
  for (;;) {
    const verdicts = await untilDeadline(judge(lane, action), signal, undefined);
    if (!verdicts || signal.aborted) return { ok: false, reason: "The user cancelled." };
    const denial = verdicts.find((verdict) => verdict.decision === "deny");
    if (denial) return { ok: false, reason: denial.reason };
    const isSettled = ({ reason, rules }: Ask) =>
      approved.has(reason) || (!!rules?.length && rules.every((rule) => lane.session.state.rules.has(rule)));
    const asks = verdicts.filter((verdict) => verdict.decision === "ask").filter((ask) => !isSettled(ask));
    if (!asks.length) {
      const walls = verdicts.reduce<Walls | undefined>((all, verdict) => joinWalls(all, verdict.walls), undefined);
      return {
        ok: true,
        walls,
        labels: joinLabels(
          [],
          verdicts.flatMap((verdict) => verdict.labels ?? []),
        ),
      };
    }
    const refusal = await approve(lane, action, asks);
    if (refusal) return { ok: false, reason: refusal };
    for (const { reason } of asks) approved.add(reason);
  }
}

async function judge(lane: LiveLane, action: Action): Promise<Verdict[]> {
  const verdicts: Verdict[] = [];
  for (const { name, policies = [] } of lane.session.mounts.list) {
    for (const policy of policies) {
      try {
        const verdict = await policy(action, lane);
        if (!verdict) continue;
        if (!["allow", "ask", "deny"].includes(verdict.decision)) throw new Error("it gave no valid decision");
        verdicts.push(verdict);
      } catch (error) {
        verdicts.push({ decision: "deny", reason: `The policy of plugin ${name} failed: ${messageOf(error)}` });
      }
    }
  }
  return verdicts;
}

/** Returns why not, if the answer is no. */
async function approve(lane: LiveLane, action: Action, asks: Ask[]): Promise<string | undefined> {
  const isCall = action.type === "call";
  const reason = asks.map((ask) => ask.reason).join(" ");
  const hint = asks.flatMap((ask) => ask.hint ?? []).join(" ") || undefined;
  const answer = await lane.ask({
    type: "approval",
    text: isCall
      ? `${action.tool.name}: ${action.access.command ?? JSON.stringify(action.args)}`
      : `Send the conversation to ${action.route.provider}/${action.route.model}`,
    reason,
    call: isCall ? action.id : undefined,
    rules: asks.flatMap((ask) => ask.rules ?? []),
    hint,
  });
  return answer.allow ? undefined : [reason, answer.text ?? "The user said no."].join(" ");
}
