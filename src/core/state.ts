// The fold of a whole record. The runtime, the verifier and every screen get their state from here.
import { type Entry, type Event, isKind, isPluginKind, type Kind, MAIN, type Mounted } from "./events.ts";
import { applyToLane, emptyLane, type LaneState, rest, rewrite } from "./lane.ts";
import { emptyLedger, type Ledger, settle } from "./ledger.ts";

export interface State {
  /** Indexed by `seq`. */
  events: Entry[];
  lanes: Map<string, LaneState>;
  session?: Event<"session">["body"];
  mounted?: Mounted;
  /** The key that signs checkpoints now. */
  key?: string;
  name?: string;
  ledger: Ledger;
  /** What each reply or failure cost, by its `seq`, where it cost anything. */
  charges: Map<number, bigint>;
  /** Questions that wait for an answer. */
  questions: Map<number, Event<"question">>;
  /** Rules that the user approved for the rest of the session. */
  rules: Set<string>;
  /** The plugins' events of every lane and branch, by kind. */
  byKind: { [K in Kind]?: Event<K>[] };
}

export const emptyState = (): State => ({
  events: [],
  lanes: new Map([[MAIN, emptyLane(MAIN)]]),
  ledger: emptyLedger(),
  charges: new Map(),
  questions: new Map(),
  rules: new Set(),
  byKind: {},
});

export function fold(entries: Iterable<Entry>): State {
  const state = emptyState();
  for (const entry of entries) apply(state, entry);
  return state;
}

export function laneOf(state: State, name: string): LaneState {
  let lane = state.lanes.get(name);
  if (!lane) {
    lane = emptyLane(name);
    state.lanes.set(name, lane);
  }
  return lane;
}

export function apply(state: State, entry: Entry): void {
  state.events.push(entry);
  if (entry.kind === "branch" || entry.kind === "unmask") {
    state.lanes.set(entry.lane, replay(state, entry.lane, entry.seq));
    return;
  }
  const lane = laneOf(state, entry.lane);
  if (entry.kind === "reply" || entry.kind === "failure") charge(state, lane, entry);
  applyToLane(lane, entry);
  if (entry.kind === "recovery") interrupt(state, entry.body === undefined || entry.body.torn !== undefined);
  else if (entry.body !== undefined) applyToSession(state, entry);
}

function interrupt(state: State, torn: boolean): void {
  state.questions.clear();
  for (const call of [...state.lanes.values()].flatMap((lane) => lane.calls)) {
    call.interrupted = torn ? "torn" : (call.interrupted ?? "crash");
  }
}

/** The events from the root of the history to `leaf`. */
export function lineage(state: State, leaf: number | null): Entry[] {
  const entries: Entry[] = [];
  for (let entry = state.events[leaf ?? -1]; entry; entry = state.events[entry.parent ?? -1]) entries.push(entry);
  return entries.reverse();
}

/** A lane as it stands at any event of the tree. */
export function replay(state: State, name: string, leaf: number): LaneState {
  const entries = lineage(state, leaf);
  const reversed = new Set(entries.flatMap((entry) => (isKind(entry, "unmask") ? entry.body.mask : [])));
  const lane = emptyLane(name);
  for (const entry of entries) {
    if (entry.kind === "branch") rest(lane);
    if (entry.kind === "unmask" || entry.kind === "erase" || reversed.has(entry.seq)) rewrite(lane);
    if (!reversed.has(entry.seq)) applyToLane(lane, entry);
  }
  return lane;
}

function charge(state: State, lane: LaneState, entry: Entry): void {
  if (!lane.pending) return;
  // A body that is gone counts as accepted with no count, so hiding it can never lower the total.
  const outcome = isKind(entry, "failure")
    ? entry.body
    : { accepted: true, usage: isKind(entry, "reply") ? entry.body.usage : undefined };
  const amount = settle(state.ledger, outcome, lane.route?.price, BigInt(lane.pending.body.reserve ?? 0));
  if (amount) state.charges.set(entry.seq, amount);
}

function applyToSession(state: State, event: Event): void {
  switch (event.kind) {
    case "session":
      state.session = event.body;
      state.mounted = event.body;
      state.key = event.body.key;
      break;
    case "mounted":
      state.mounted = event.body;
      break;
    case "key":
      state.key = event.body.key;
      break;
    case "name":
      state.name = event.body.name;
      break;
    case "budget":
      state.ledger.ceiling = BigInt(event.body.ceiling);
      break;
    case "request":
      state.ledger.outstanding += BigInt(event.body.reserve ?? 0);
      break;
    case "question":
      state.questions.set(event.seq, event);
      break;
    case "answer": {
      const { question, allow, remember } = event.body;
      if (allow && remember) for (const rule of state.questions.get(question)?.body.rules ?? []) state.rules.add(rule);
      state.questions.delete(question);
      break;
    }
    case "erase":
      for (const lane of state.lanes.values()) rewrite(lane);
      break;
    default:
      if (isPluginKind(event.kind)) {
        const byKind: Record<string, Event[] | undefined> = state.byKind;
        byKind[event.kind] ??= [];
        byKind[event.kind]?.push(event);
      }
  }
}
