// Where a session's time went: each message, request, call and question, from its start to its end.
import { callId } from "../../core/context.ts";
import { type Entry, isKind, type Json, MAIN, textOf } from "../../core/events.ts";
import { calledBy, subjectOf } from "../view/blocks.ts";

export interface Span {
  type: "input" | "model" | "tool" | "wait";
  name: string;
  subject: string;
  /** The events that began and ended it. */
  first: Entry;
  last?: Entry;
  start: number;
  end: number;
  args?: Json;
  failed?: boolean;
  /** The stretch of work that it is drawn against. The time between turns is left out. */
  turn: { start: number; end: number };
}

export function spansOf(events: readonly Entry[]): Span[] {
  const spans: Span[] = [];
  const open = new Map<string, Span>();
  const asked = new Map<string, { tool: string; args: Json }>();
  let turn: Span["turn"] | undefined;

  function begin(key: string, first: Entry, type: Span["type"], name: string, subject = "", args?: Json): void {
    turn ??= { start: first.time, end: first.time };
    const span = { type, name, subject, args, first, start: first.time, end: first.time, turn };
    spans.push(span);
    if (key) open.set(key, span);
  }
  function end(key: string, last: Entry, fields: Partial<Span> = {}): void {
    const span = open.get(key);
    if (span) span.turn.end = Math.max(span.turn.end, Object.assign(span, { last, end: last.time }, fields).end);
    open.delete(key);
  }

  for (const entry of events) {
    const { lane, seq } = entry;
    if (isKind(entry, "message")) begin("", entry, "input", entry.body.from ?? "you", entry.body.text);
    else if (entry.kind === "request") begin(`model ${lane}`, entry, "model", "model");
    else if (isKind(entry, "reply")) {
      const { parts } = entry.body;
      for (const [index, part] of parts.entries())
        if (part.type === "call") asked.set(callId(seq, index), calledBy(part));
      const calls = parts.flatMap((part) => (part.type === "call" ? `→ ${calledBy(part).tool}` : []));
      end(`model ${lane}`, entry, { subject: textOf(parts) || calls.join(" ") });
    } else if (isKind(entry, "failure")) end(`model ${lane}`, entry, { subject: entry.body.message, failed: true });
    else if (entry.kind === "reply" || entry.kind === "failure") end(`model ${lane}`, entry, { subject: "(withheld)" });
    else if (isKind(entry, "call") || isKind(entry, "subcall")) {
      const { call, tool = asked.get(call)?.tool ?? "tool", args = asked.get(call)?.args ?? "" } = entry.body;
      begin(`call ${lane} ${call}`, entry, "tool", tool, subjectOf({ args }), args);
    } else if (isKind(entry, "result") || isKind(entry, "subresult")) {
      const { call, status, ms } = entry.body;
      const key = `call ${lane} ${call}`;
      // A call that was refused has no intent.
      const { tool = "tool", args = "" } = asked.get(call) ?? {};
      if (!open.has(key)) begin(key, entry, "tool", tool, subjectOf({ args }), args);
      // Results are recorded in the model's order, so the event's own time may be later than the call's end.
      const start = open.get(key)?.start ?? entry.time;
      end(key, entry, { failed: status !== "ok", end: ms === undefined ? entry.time : start + ms });
    } else if (isKind(entry, "question")) begin(`question ${seq}`, entry, "wait", "question", entry.body.text);
    else if (isKind(entry, "answer")) end(`question ${entry.body.question}`, entry);
    else if (entry.kind === "end" && lane === MAIN) turn = undefined;
  }
  return spans;
}
