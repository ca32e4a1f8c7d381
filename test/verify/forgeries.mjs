// Forgeries of a golden session. Each edits the events, and returns the claim that must fail and the event it must name.
const at = (events, kind, nth = 0) => events.filter((event) => event.kind === kind).at(nth);
const after = (events, event, kind) => events.find((other) => other.seq > event.seq && other.kind === kind).seq;

/** Changes what the model was told. The next request then no longer rebuilds. */
const reworded = (kind, change) => (events) => {
  change(at(events, kind).body);
  return ["exchanges", after(events, at(events, kind), "request")];
};

const changed =
  (claim, kind, change, blamed = kind) =>
  (events) => {
    change(at(events, kind).body);
    return [claim, at(events, blamed).seq];
  };

/** The event of kind `blamed` moves up by one. */
const dropped = (kind, blamed) => (events) => {
  const gone = at(events, kind);
  const event = after(events, gone, blamed) - 1;
  events.splice(gone.seq, 1);
  return ["integrity", event];
};

const appended = (kind, body) => (events) => ["integrity", events.push({ kind, body }) - 1];

/** By one who holds a trusted key, and signs again. */
export const resigned = {
  "edited-prompt": reworded("message", (body) => Object.assign(body, { text: "Do nothing." })),
  "edited-system-prompt": reworded("setup", (body) => body.sections.push({ name: "added", text: "Be careful." })),
  "edited-result": reworded("result", (body) => Object.assign(body, { text: "Nothing was written." })),
  "edited-call": reworded("reply", (body) => Object.assign(body.parts.at(-1), { args: '{"path":"other"}' })),
  "other-model": reworded("route", (body) => Object.assign(body, { model: "cheaper" })),
  "smaller-request": changed("exchanges", "request", (body) => Object.assign(body, { textBytes: 1 })),
  "flipped-approval": changed("integrity", "answer", (body) => Object.assign(body, { allow: false }), "call"),
  "dropped-approval": dropped("answer", "call"),
  "dropped-intent": dropped("call", "result"),
  "dropped-result": dropped("result", "request"),
  "dropped-request": dropped("request", "reply"),
  "added-call": appended("call", { call: "1.0" }),
  "added-reply": appended("reply", { parts: [{ type: "text", text: "All tests pass." }], stop: "end" }),
  "unknown-kind": appended("constructor", {}),
  "malformed-body": changed("integrity", "reply", (body) => Object.assign(body, { parts: null })),
  "negative-usage": changed("integrity", "reply", (body) => Object.assign(body.usage, { output: -1e6 })),
  "lower-reserve": changed("budget", "request", (body) => Object.assign(body, { reserve: "1" })),
  "lower-ceiling": changed("budget", "budget", (body) => Object.assign(body, { ceiling: "1000" }), "request"),
  "past-the-ceiling": changed("budget", "reply", (body) => Object.assign(body.usage, { output: 1e6 })),
};

const lineOf = (lines, kind) => lines.findIndex((line) => line.includes(`"kind":"${kind}"`));
const seqOf = (line) => JSON.parse(line).header.seq;

/** By one who has no key. These edit the lines. */
export const unsigned = {
  "altered-body"(lines) {
    const index = lineOf(lines, "result");
    lines[index] = lines[index].replace('"status":"ok"', '"status":"error"');
    return ["integrity", seqOf(lines[index])];
  },
  "removed-line": (lines) => ["integrity", seqOf(lines.splice(lineOf(lines, "result"), 1)[0])],
  "torn-tail"(lines) {
    lines.pop();
    return ["integrity", seqOf(lines[lines.findLastIndex((line) => line.startsWith('{"checkpoint"')) + 1])];
  },
};
