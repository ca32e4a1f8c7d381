// The fold of one branch of the history. It changes the state in place, so that a step costs the same at any length.
import { applyMask, callId, type Item } from "./context.ts";
import type {
  End,
  Entry,
  Event,
  Failure,
  Hollow,
  Intent,
  Kind,
  Message,
  Reply,
  Request,
  Result,
  Section,
} from "./events.ts";
import { isPluginKind, textOf } from "./events.ts";
import { joinLabels } from "./labels.ts";
import { type Meter, USUAL_OUTPUT } from "./ledger.ts";
import { inputTokens, type Route } from "./route.ts";

export const REMOVED = "[This was removed from the record.]";
/** How many calls back a repeat is looked for. */
const RECENT_CALLS = 32;

export interface OpenCall {
  id: string;
  name: string;
  args: string;
  /** Its reply was cut off, so it must not run. */
  cut: boolean;
  intent?: Intent;
  /** Set if the harness died while it was open: `torn` if its intent may have been lost. */
  interrupted?: "crash" | "torn";
}

export interface Turn {
  seq: number;
  steps: number;
  needsReply: boolean;
  /** The last reply. */
  reply?: Reply;
  /** The failure still to be dealt with, and how many there have been since the last reply. */
  failure?: Failure;
  failures: number;
  /** Steps in a row whose calls and results had all been seen before. */
  repeats: number;
}

export interface LaneState {
  name: string;
  leaf: number | null;
  route?: Route;
  setup?: Event<"setup">;
  /** The system prompt as the model now knows it: the set-up, and the notes that changed it. */
  told: Section[];
  /** A rewrite makes a new array. Otherwise it only grows. */
  context: Item[];
  /** Notes that wait for the open request or calls, so that they never come between a call and its result. */
  held: Item[];
  /** The request salt. It is undefined from a rewrite to the next `span` event. */
  salt?: string;
  inbox: (Message & { seq: number })[];
  turn?: Turn;
  /** How the last turn ended, with the text of its last reply. */
  ended?: End & { text: string };
  /** The request that has no outcome yet. */
  pending?: Event<"request">;
  lastRequest?: Request;
  /** Half the output cap that the provider last refused. It holds until the next rewrite. */
  lowerCap?: number;
  /** Undefined after a rewrite, until the provider reports a count. */
  meter?: Meter;
  calls: OpenCall[];
  subcalls: Map<string, { intent?: Intent; result?: Result; labels?: string[] }>;
  recent: { name: string; args: string; output: string }[];
  /** The masks in force. */
  masks: number[];
  labels: string[];
  /** The newest event of each plugin kind on this branch. */
  latest: { [K in Kind]?: Event<K> };
}

export const emptyLane = (name: string): LaneState => ({
  name,
  leaf: null,
  told: [],
  context: [],
  held: [],
  inbox: [],
  calls: [],
  subcalls: new Map(),
  recent: [],
  masks: [],
  labels: [],
  latest: {},
});

/** Marks that the next request will not extend the last one. */
export function rewrite(lane: LaneState, context = [...lane.context]): void {
  lane.context = context;
  lane.salt = undefined;
  lane.meter = undefined;
  lane.lowerCap = undefined;
}

/** Drops open work: a branch starts at rest, wherever it was cut. */
export function rest(lane: LaneState): void {
  Object.assign(lane, { turn: undefined, pending: undefined, calls: [], inbox: [] });
  lane.subcalls.clear();
  releaseHeld(lane);
  rewrite(lane);
}

export function applyToLane(lane: LaneState, entry: Entry): void {
  lane.leaf = entry.seq;
  lane.labels = joinLabels(lane.labels, entry.labels);
  if (entry.body === undefined) applyHollow(lane, entry);
  else if (isPluginKind(entry.kind)) Object.assign(lane.latest, { [entry.kind]: entry });
  else applyEvent(lane, entry);
  if (!lane.pending && !lane.calls.length) releaseHeld(lane);
}

function releaseHeld(lane: LaneState): void {
  if (lane.held.length) lane.context.push(...lane.held.splice(0));
}

function applyEvent(lane: LaneState, event: Event): void {
  const { seq } = event;
  switch (event.kind) {
    case "route":
      lane.route = event.body;
      rewrite(lane);
      break;
    case "setup":
      lane.setup = event;
      lane.told = event.body.sections;
      rewrite(lane);
      break;
    case "span":
      lane.salt = event.body.salt;
      break;
    case "message":
      lane.inbox.push({ ...event.body, seq });
      break;
    case "withdraw":
      take(lane, event.body.messages);
      break;
    case "admit":
      admit(lane, event);
      break;
    case "note":
      lane.held.push({ type: "note", seq, from: event.body.from, text: event.body.text });
      lane.told = event.body.sections ?? lane.told;
      if (lane.turn && event.body.needsReply) lane.turn.needsReply = true;
      break;
    case "request":
      lane.pending = event;
      if (event.body.aside === undefined) lane.lastRequest = event.body;
      break;
    case "reply":
      if (closeRequest(lane)) addReply(lane, seq, event.body);
      break;
    case "failure":
      if (closeRequest(lane) && lane.turn) {
        lane.turn.failure = event.body;
        lane.turn.failures++;
        if (event.body.code === "output_limit") lane.lowerCap = (lane.lastRequest?.maxOutput ?? USUAL_OUTPUT) / 2;
      }
      break;
    case "call": {
      const call = lane.calls.find(({ id }) => id === event.body.call);
      if (call) call.intent = event.body;
      break;
    }
    case "result":
      addResult(lane, seq, event.body);
      break;
    case "subcall":
      lane.subcalls.set(event.body.call, { intent: event.body });
      break;
    case "subresult":
      lane.subcalls.set(event.body.call, { result: event.body, labels: event.labels });
      break;
    case "mask":
      lane.masks.push(seq);
      rewrite(lane, applyMask(lane.context, event.body, seq));
      if (lane.turn) lane.turn.failure = undefined;
      break;
    case "end":
      lane.ended = { ...event.body, text: textOf(lane.turn?.reply?.parts ?? []) };
      endTurn(lane);
      break;
  }
}

/** Keeps the shape of the conversation where a body is gone. */
function applyHollow(lane: LaneState, { kind, seq }: Hollow): void {
  const call = lane.calls[0]?.id;
  if (kind === "message") lane.inbox.push({ seq, text: REMOVED, mode: "steer" });
  else if (kind === "result" && call) addResult(lane, seq, { call, status: "ok", text: REMOVED });
  else if (kind === "failure") closeRequest(lane);
  else if (kind === "end") endTurn(lane);
  else if (kind === "reply" && closeRequest(lane)) {
    addReply(lane, seq, { parts: [{ type: "text", text: REMOVED }], stop: "end" });
  }
}

function take(lane: LaneState, messages: number[]): LaneState["inbox"] {
  const taken = lane.inbox.filter(({ seq }) => messages.includes(seq));
  lane.inbox = lane.inbox.filter((message) => !taken.includes(message));
  return taken;
}

function admit(lane: LaneState, event: Event<"admit">): void {
  for (const { seq, from, text, images } of take(lane, event.body.messages)) {
    lane.context.push(from ? { type: "note", seq, from, text, images } : { type: "user", seq, text, images });
  }
  lane.turn ??= { seq: event.seq, steps: 0, needsReply: true, failures: 0, repeats: 0 };
  lane.turn.needsReply = true;
  lane.turn.repeats = 0;
}

/** Whether the request that this closes was part of the conversation. */
function closeRequest(lane: LaneState): boolean {
  const aside = lane.pending?.body.aside;
  lane.pending = undefined;
  return aside === undefined;
}

/**
 * Over Responses, llama.cpp calls a reply complete although the cap cut it. Only an exact count shows that, since a
 * provider that counts past the cap leaves reasoning out of it.
 */
export function stopOf({ stop, usage }: Reply, route: Route | undefined, cap: number | undefined): Reply["stop"] {
  return stop === "end" && route?.api === "responses" && cap && usage?.output === cap ? "length" : stop;
}

function addReply(lane: LaneState, seq: number, reply: Reply): void {
  const { parts, usage } = reply;
  lane.context.push({ type: "reply", seq, parts, route: lane.route, setup: lane.setup?.seq });
  const stop = stopOf(reply, lane.route, lane.lastRequest?.maxOutput);
  const cut = stop !== "end";
  lane.calls = parts.flatMap((part, index) =>
    part.type === "call" ? { id: callId(seq, index), name: part.name, args: part.args, cut } : [],
  );
  if (usage && lane.lastRequest && lane.salt) {
    const { bytes, textBytes, images } = lane.lastRequest;
    lane.meter = { bytes, textBytes, images, tokens: inputTokens(usage), output: usage.output };
  }
  if (!lane.turn) return;
  const { turn } = lane;
  turn.steps++;
  turn.repeats++; // until a result shows otherwise
  turn.reply = { ...reply, stop };
  turn.needsReply = lane.calls.length > 0;
  turn.failure = undefined;
  turn.failures = 0;
}

function addResult(lane: LaneState, seq: number, result: Result): void {
  const index = lane.calls.findIndex(({ id }) => id === result.call);
  const [call] = index < 0 ? [] : lane.calls.splice(index, 1);
  if (!call) return;
  const { status, text, images } = result;
  lane.context.push({ type: "result", seq, call: call.id, status, text, images });

  // A preview names a file that is new each time, so spilled output is compared by its digest.
  const output = result.output?.sha256 ?? images?.[0]?.sha256 ?? text;
  if (lane.recent.some((seen) => seen.args === call.args && seen.name === call.name && seen.output === output)) return;
  if (lane.turn) lane.turn.repeats = 0;
  if (lane.recent.push({ name: call.name, args: call.args, output }) > RECENT_CALLS) lane.recent.shift();
}

function endTurn(lane: LaneState): void {
  lane.turn = undefined;
  lane.calls = [];
  lane.subcalls.clear();
}
