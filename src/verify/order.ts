// The order that the runtime keeps. A signature shows who wrote the events, and this shows that they could have happened.
import { type Entry, type Event, isKind, type Question } from "../core/events.ts";
import type { LaneState } from "../core/lane.ts";
import type { State } from "../core/state.ts";
import { type Observer, Refutation } from "./claim.ts";

/** Without the body of one of these, the fold no longer knows what is open in that turn. */
const BLINDING = new Set(["admit", "request", "reply", "call", "result", "subcall", "answer", "recovery"]);

/** A tool that only reads needs no intent, and the record does not say which those are. These three always do. */
const EFFECTS = new Set(["write", "edit", "bash"]);

export function order(): Observer {
  const blind = new Set<string>();
  /** The calls whose last approval was refused, or is still awaited. */
  const unapproved = new Set<string>();
  let sent = false;

  function followApprovals(entry: Entry, state: State): void {
    if (entry.kind === "recovery") unapproved.clear();
    // A subcall's id may come again in a later turn, under a rule that now allows it.
    if (isKind(entry, "subresult")) unapproved.delete(`${entry.lane} ${entry.body.call}`);
    const question = isKind(entry, "answer") ? state.events[entry.body.question] : entry;
    if (!isKind(question, "question") || !isGate(question.body)) return;
    const allowed = isKind(entry, "answer") && entry.body.allow;
    unapproved[allowed ? "delete" : "add"](`${question.lane} ${question.body.call}`);
  }

  function breach(entry: Entry, state: State): string | false {
    const lane = state.lanes.get(entry.lane);
    if (entry.kind === "branch") return false;
    if (!lane) return "It is on a lane that was never started.";
    if (entry.parent !== lane.leaf) return "Its parent is not the last event of its lane.";
    if (entry.body === undefined) return false;
    const broken = badReference(entry, state);
    if (broken || blind.has(entry.lane)) return broken;
    const call = runningCall(entry);
    if (call !== undefined && unapproved.has(`${entry.lane} ${call}`)) {
      return "It runs a call whose approval was refused, or never given.";
    }
    return (sent || !isCopied(entry, state)) && outOfTurn(entry, lane);
  }

  return {
    see(entry, state) {
      const cause = breach(entry, state);
      if (cause) throw new Refutation(cause);
      followApprovals(entry, state);
      sent ||= entry.kind === "request";
      if (entry.kind === "end" || entry.kind === "branch") blind.delete(entry.lane);
      else if (entry.body === undefined && BLINDING.has(entry.kind)) {
        blind.add(entry.lane);
        if (entry.kind === "answer") unapproved.clear();
      }
    },
  };
}

/** A fork or an import starts with history that was made elsewhere, without its requests, and then closes it. */
function isCopied({ seq, kind }: Entry, { session }: State): boolean {
  if (session?.parent) return seq <= session.parent.event || kind === "end";
  return session?.imported !== undefined;
}

/** The gate always lists rules, if only none. A tool may ask for approval too, and then goes on whatever the answer. */
const isGate = ({ type, rules }: Question) => type === "approval" && rules !== undefined;

function runningCall(event: Event): string | undefined {
  if (event.kind === "call" || event.kind === "subcall") return event.body.call;
  const isResult = event.kind === "result" || event.kind === "subresult";
  return isResult && event.body.status === "ok" ? event.body.call : undefined;
}

function badReference(event: Event, { events, questions }: State): string | false {
  switch (event.kind) {
    case "answer": {
      const question = events[event.body.question];
      const open = question?.kind === "question" && (!question.body || questions.has(question.seq));
      return !open && "It answers a question that is not open.";
    }
    case "unmask":
      return events[event.body.mask]?.kind !== "mask" && "It reverses an event that is not a mask.";
    case "erase":
      return event.body.events.some((seq) => seq >= event.seq) && "It erases an event that does not come before it.";
    default:
      return false;
  }
}

function outOfTurn(event: Event, lane: LaneState): string | false {
  switch (event.kind) {
    case "admit":
    case "withdraw": {
      const waiting = new Set(lane.inbox.map(({ seq }) => seq));
      return !event.body.messages.every((seq) => waiting.has(seq)) && "It takes a message that is not waiting.";
    }
    case "request":
      if (lane.pending) return `It is a request, and the one at event ${lane.pending.seq} has no outcome.`;
      if (event.body.aside !== undefined) return false;
      if (lane.calls[0]) return `It is a request, and call ${lane.calls[0].id} has no result.`;
      return !lane.turn && "It is a request that no message asked for.";
    case "reply":
    case "failure":
      return !lane.pending && `It is a ${event.kind} to no request.`;
    case "call": {
      const call = lane.calls.find(({ id }) => id === event.body.call);
      if (!call) return "It starts a call that the model did not make.";
      if (call.cut) return "It starts a call of a reply that was cut off.";
      const safe = call.intent?.repeatable && event.body.repeatable;
      return !!call.intent && !safe && "It starts a call again that is not safe to repeat.";
    }
    case "result": {
      const [call] = lane.calls;
      if (call?.id !== event.body.call) return "It is the result of no call, or is out of the model's order.";
      const ran = event.body.status === "ok" && (call.cut || EFFECTS.has(call.name));
      return ran && !call.intent && "It is the result of an effect whose intent was never recorded.";
    }
    case "end": {
      const running = lane.calls.find(({ intent }) => intent);
      if (running) return `It ends a turn in which call ${running.id} has no result.`;
      return !lane.turn && "It ends a turn that is not open.";
    }
    default:
      return false;
  }
}
