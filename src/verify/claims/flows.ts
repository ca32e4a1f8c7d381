// Follows labels through the record under the auditor's policy, and asks of each flow what the runtime should have asked.

import { type Entry, isKind, MAIN } from "../../core/events.ts";
import { joinLabels } from "../../core/labels.ts";
import type { State } from "../../core/state.ts";
import { counted } from "../../core/text.ts";
import { SKEW_MS } from "../../rules/as-of.ts";
import { barred, governed, type LabelPolicy, type Release, sinksOfRequest } from "../../rules/flows.ts";
import { labelPolicy } from "../../rules/provenance-schema.ts";
import { openRelease } from "../../rules/release.ts";
import { type Claim, Refutation, type Verdict } from "../claim.ts";
import { exposedTo, outletsOf, recordedPolicy, sourcesOf } from "../provenance.ts";

/** The runtime gives these all the labels of their lane. */
const DERIVED = new Set(["reply", "call", "result"]);
/** Without one of these bodies, a source or a destination may be missed. */
const NEEDED = new Set(["route", "reply", "call", "result", "subcall", "subresult", "branch", "labels.release"]);

export const flows: Claim = (audit) => {
  const { trust, primitives } = audit;
  /** By event: the labels of all that its branch has seen. */
  const carried: string[][] = [];
  const children = new Map<string, string[]>();
  const releases: Release[] = [];
  const notes: string[] = [];
  const reached = new Map<string, string[]>();
  const ownPolicy = recordedPolicy("labels", labelPolicy);
  let [held, sent, hadPolicy] = [[] as string[], false, false];
  let hidden: number | undefined;

  const heldBy = (lane: string, state: State) => carried[state.lanes.get(lane)?.leaf ?? -1] ?? [];

  function requireLabels(entry: Entry, due: readonly string[], from: string): void {
    const dropped = due.find((label) => !entry.labels.includes(label));
    if (dropped) throw new Refutation(`It lacks the label ${dropped}, which ${from}.`);
  }

  /** The labels that enter at this event, whatever its header says. A fork's or import's first events were made elsewhere. */
  function entering(entry: Entry, state: State, policy: LabelPolicy, isCopy: boolean): string[] {
    if (!isCopy && DERIVED.has(entry.kind))
      requireLabels(entry, state.lanes.get(entry.lane)?.labels ?? [], "the events before it hold");
    if (isKind(entry, "branch") && entry.body.from) {
      const key = `${entry.body.from.lane} ${entry.body.from.call}`;
      children.set(key, [...(children.get(key) ?? []), entry.lane]);
      return heldBy(entry.body.from.lane, state);
    }
    if (!isKind(entry, "result") && !isKind(entry, "subresult")) return [];
    const own = ownPolicy(state);
    if (own && !isCopy)
      requireLabels(
        entry,
        sourcesOf(entry, { state, policy: own, primitives }).run,
        "the session's own policy gives it",
      );
    const { run, written } = sourcesOf(entry, { state, policy, primitives });
    const learnt = children.get(`${entry.lane} ${entry.body.call}`)?.flatMap((lane) => heldBy(lane, state));
    return [...run, ...written, ...(learnt ?? [])];
  }

  /** Each sink that the event reaches, with the labels that go there. */
  function flowsOf(entry: Entry, state: State, policy: LabelPolicy, labels: string[]): [string, string[]][] {
    const route = state.lanes.get(entry.lane)?.route;
    if (entry.kind === "request" && route)
      return sinksOfRequest(route, entry.lane !== MAIN).map((sink) => [sink, labels]);
    if (entry.kind === "notary.receipt" && state.events.at(-1)?.kind === "reply") return [["notary", labels]];
    if (!isKind(entry, "call") && !isKind(entry, "subcall")) return [];
    // A command can send all that it sees. Any other call sends its arguments, which are as old as its reply.
    const ofArguments = (entry.kind === "call" && carried[Number.parseInt(entry.body.call, 10)]) || labels;
    return outletsOf(entry, { state, policy, primitives }).map(({ sink, isCommand }) => [
      sink,
      isCommand ? joinLabels(labels, exposedTo(entry.body, policy)) : ofArguments,
    ]);
  }

  async function addRelease(note: unknown, { seq, time }: Entry, state: State, policy: LabelPolicy): Promise<void> {
    const found = await openRelease(primitives, note, state.session?.id, policy.approvers);
    if (!found.ok && found.forged) throw new Refutation(`It is a forged release: ${found.cause}.`);
    if (!found.ok) return void notes.push(`The release at event ${seq} does not count: ${found.cause}.`);
    const { labels, sink, files, reason } = found.release;
    if (found.release.time > time + SKEW_MS) throw new Refutation("It is a release that was signed after its event.");
    releases.push(found.release);
    const what = sink ? `to ${sink}` : `from ${files?.join(", ")}`;
    notes.push(`At event ${seq}, ${found.approver} released ${labels.join(", ")} ${what}: ${reason}`);
  }

  return {
    see(entry, state) {
      const policy = trust.labels ?? ownPolicy(state);
      const { parent, imported } = state.session ?? {};
      sent ||= entry.kind === "request";
      const isCopy = !sent && (parent !== undefined || imported !== undefined);
      const before = carried[entry.parent ?? -1] ?? [];
      const entered = policy ? entering(entry, state, policy, isCopy) : [];
      const labels = joinLabels(joinLabels(before, entry.labels), entered);
      carried.push(labels);
      if (!policy) return undefined;
      hadPolicy = true;
      if (labels !== before) held = joinLabels(held, governed(policy, labels));
      if (entry.body === undefined && NEEDED.has(entry.kind)) hidden ??= entry.seq;
      if (isKind(entry, "labels.release")) return addRelease(entry.body.note, entry, state, policy);
      if (isCopy && entry.seq <= (parent?.event ?? 0)) return undefined;
      for (const [sink, sending] of flowsOf(entry, state, policy, labels)) {
        const stopped = barred(policy, sending, sink, releases);
        if (stopped.length) throw new Refutation(`Data labelled ${stopped.join(", ")} went to ${sink}.`);
        const went = governed(policy, sending);
        if (went.length) reached.set(sink, joinLabels(reached.get(sink) ?? [], went));
      }
      return undefined;
    },

    async conclude(): Promise<Verdict> {
      if (!hadPolicy) return { status: "absent", cause: "Neither the trust file nor the session has a label policy." };
      const data = { labels: held, sinks: Object.fromEntries(reached), releases: releases.length };
      notes.unshift(...[...reached].map(([sink, labels]) => `${labels.join(", ")} went to ${sink}.`));
      if (hidden !== undefined) {
        const cause = "What is there follows the policy, but bodies that could show a flow were left out.";
        return { status: "withheld", event: hidden, cause, notes, data };
      }
      const whose = trust.labels ? "the trust file's policy" : "the session's own policy";
      const cause = held.length
        ? `Labelled data went to ${counted(reached.size, "sink")}, within ${whose}.`
        : `No call took data that ${whose} labels.`;
      const receipted = trust.labels && (await audit.verdict("exchanges")).status === "verified";
      if (!receipted) return { status: "self-attested", cause, notes, data };
      notes.push("That the sandbox's walls held, and that no other content slipped in, is self-attested.");
      return { status: "verified", cause, notes, data };
    },
  };
};
