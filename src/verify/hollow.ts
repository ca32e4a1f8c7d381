// Takes bodies out of a record. The headers are the leaves, so every checkpoint and proof still holds.
import { type Entry, isKind, MAIN } from "../core/events.ts";
import { apply, emptyState } from "../core/state.ts";
import { blobNames } from "../proof/blobs.ts";
import { type EventLine, formatEventLine, linesOf, parseEventLine } from "../proof/lines.ts";
import { repeats } from "./repeats.ts";
import { requests, type Sources } from "./requests.ts";
import { eventList } from "./words.ts";

/** These hold nothing that a user or a model wrote, and without them the rest could not be read. */
const STRUCTURE = `session mounted key erase budget branch route span withdraw admit unmask
  notary.grant notary.receipt notary.statement`.split(/\s+/);

/** A model wrote these, or may have: a subagent's message is its parent's words. */
const isModels = ({ kind, lane }: Entry) =>
  kind === "reply" || kind === "mask" || kind === "name" || (kind === "message" && lane !== MAIN);

export const holdsContent = (entry: Entry): boolean =>
  entry.body !== undefined &&
  !STRUCTURE.includes(entry.kind) &&
  (entry.kind !== "request" || entry.body.aside !== undefined);

/** The event lines of a sound record, with the range of bytes that each fills. */
export function* eventLines(record: Uint8Array): Generator<{ line: EventLine; start: number; end: number }> {
  for (const { text = "", start, end } of linesOf(record)) {
    const line = parseEventLine(text);
    if (line) yield { line, start, end };
  }
}

export function hollowOut(record: Uint8Array, events: ReadonlySet<number>): Uint8Array {
  const result = new Uint8Array(record.length);
  let [seq, read, written] = [0, 0, 0];
  const write = (bytes: Uint8Array) => {
    result.set(bytes, written);
    written += bytes.length;
  };
  for (const { line, start, end } of eventLines(record)) {
    if (!events.has(seq++)) continue;
    write(record.subarray(read, start));
    write(new TextEncoder().encode(formatEventLine({ header: line.header })));
    read = end;
  }
  write(record.subarray(read));
  return result.subarray(0, written);
}

export interface Removal {
  /** The chosen events and all that must go with them, in order. */
  events: number[];
  /** Later events that stay, and whose writers may have seen what is removed. */
  mayQuote: number[];
  /** Events that stay, and hold a line of it in their body or their files. */
  repeat: number[];
}

/** Sentences on the events that the user may want to remove too. */
export const whatStays = ({ repeat, mayQuote }: Removal): string[] => [
  ...(repeat.length ? [`Still there, with some of the same text: ${eventList(repeat, 100)}.`] : []),
  ...(mayQuote.length ? [`Still there, and may quote it: ${eventList(mayQuote, 100)}.`] : []),
];

/** Works out what must go with the chosen bodies, so that nothing that is left gives them away. */
export async function planRemoval(
  entries: readonly Entry[],
  chosen: ReadonlySet<number>,
  sources: Sources,
): Promise<Removal> {
  if (!chosen.size) return { events: [], mayQuote: [], repeat: [] };
  const blobs = new Set(entries.flatMap(({ seq, body }) => (chosen.has(seq) ? blobNames(body) : [])));
  const copies = entries.filter(
    (entry) => isCopy(entry, chosen) || blobNames(entry.body).some((name) => blobs.has(name)),
  );
  const gone = new Set([...chosen, ...copies.map(({ seq }) => seq)]);
  const first = entries.findIndex(({ seq }) => gone.has(seq));
  const state = emptyState();
  const rebuilder = requests(sources);
  const spans = new Map<string, number>();
  for (const whole of entries) {
    const entry = gone.has(whole.seq) ? { ...whole, body: undefined } : whole;
    if (entry.kind === "span") spans.set(entry.lane, entry.seq);
    // A request held a body if it no longer rebuilds without it. With the salt, its digest would confirm a guess.
    const span = spans.get(entry.lane) ?? -1;
    if (isKind(entry, "request") && entry.seq > first && entries[span]?.body && !gone.has(span)) {
      await rebuilder.see(entry, state)?.catch(() => {});
      if (!rebuilder.rebuilt.has(entry.seq)) gone.add(span);
    }
    apply(state, entry);
  }
  const later = entries.slice(first).filter((entry) => entry.body && !gone.has(entry.seq) && isModels(entry));
  const repeat = await repeats(
    entries.filter(({ seq }) => chosen.has(seq)),
    entries.filter((entry) => holdsContent(entry) && !gone.has(entry.seq)),
    sources.evidence.blobs,
  );
  return { events: [...gone].sort((a, b) => a - b), mayQuote: later.map(({ seq }) => seq), repeat };
}

/** Set-aside torn bytes may hold any part of anything. Intents, approvals and masks repeat a reply's arguments. */
function isCopy(entry: Entry, chosen: ReadonlySet<number>): boolean {
  const ofChosen = (call: string | undefined) =>
    /^\d+\.\d+$/.test(call ?? "") && chosen.has(Number.parseInt(call ?? "", 10));
  if (isKind(entry, "recovery")) return entry.body.torn !== undefined;
  if (isKind(entry, "call")) return entry.body.args !== undefined && ofChosen(entry.body.call);
  if (isKind(entry, "question")) return ofChosen(entry.body.call);
  if (!isKind(entry, "mask")) return false;
  const { args, texts } = entry.body;
  return !!(args?.some(({ call }) => ofChosen(call)) || texts?.some(({ seq }) => chosen.has(seq)));
}
