// A session's history as a tree that people can search and move in.
import { type Entry, isKind, lineage, MAIN, oneLine, type State } from "../core/index.ts";

export interface TreeNode {
  seq: number;
  /** The nearest node above it. */
  parent: number | null;
  type: "user" | "note" | "reply" | "result" | "summary";
  /** One printable line. */
  title: string;
  time: number;
  /** How far to indent it. It grows only where the history forks. */
  depth: number;
  /** Whether it is on the branch that the lane is on. */
  active: boolean;
  /** The event to branch to in order to go on from here. For a user's message, that is just before it was sent. */
  target: number;
  /** A user's message in full, to offer for editing. */
  text?: string;
}

/** The words of an event that is part of a conversation, whole. */
export function wordsOf(entry: Entry): string | undefined {
  if (isKind(entry, "message") || isKind(entry, "note") || isKind(entry, "result")) return entry.body.text;
  if (isKind(entry, "mask")) return entry.body.span?.text;
  if (!isKind(entry, "reply")) return undefined;
  return entry.body.parts
    .flatMap((part) => (part.type === "call" ? `→ ${part.name} ${part.args}` : part.type === "text" ? part.text : []))
    .join("\n");
}

export function typeOf(entry: Entry): TreeNode["type"] {
  if (isKind(entry, "message")) return entry.body.from ? "note" : "user";
  if (entry.kind === "reply" || entry.kind === "result") return entry.kind;
  return entry.kind === "mask" ? "summary" : "note";
}

/** Finds text that has every word of the query, in any letter case. Gives one line from near the first word. */
export function finder(query: string): (text: string) => string | undefined {
  const patterns = (query.match(/\S+/g) ?? []).map(
    (word) => new RegExp(word.replace(/[\\^$.*+?()[\]{}|/]/g, "\\$&"), "iu"),
  );
  return (text) => {
    if (!patterns.every((pattern) => pattern.test(text))) return undefined;
    const start = Math.max(0, text.search(patterns[0] ?? "") - 40);
    return `${start ? "…" : ""}${oneLine(text.slice(start, start + 2000).toWellFormed(), 160)}`;
  };
}

type Placed<T> = T & Pick<TreeNode, "seq" | "parent" | "depth">;

/**
 * The events that `describe` gives a value, each under the nearest such event above it: depth first, older branches
 * first. `indents` says which of the branches at a fork stand to the side. `describe` sees the events in order.
 */
export function outline<T extends object>(
  events: readonly Entry[],
  describe: (entry: Entry) => T | undefined,
  indents: (branch: number, branches: number) => boolean,
): Placed<T>[] {
  const children = new Map<number | null, Placed<T>[]>();
  /** For each event, the node that it is or follows. */
  const nearest = new Map<number | null, number | null>();
  for (const entry of events) {
    const parent = nearest.get(entry.parent) ?? null;
    const value = describe(entry);
    nearest.set(entry.seq, value ? entry.seq : parent);
    const node = value && { seq: entry.seq, parent, depth: 0, ...value };
    if (node && !children.get(parent)?.push(node)) children.set(parent, [node]);
  }
  const nodes: Placed<T>[] = [];
  const below = (seq: number | null, depth: number) =>
    (children.get(seq) ?? [])
      .map((node, at, all) => ({ ...node, depth: depth + Number(indents(at, all.length)) }))
      .reverse();
  const waiting = below(null, 0);
  for (let node = waiting.pop(); node; node = waiting.pop()) {
    nodes.push(node);
    waiting.push(...below(node.seq, node.depth));
  }
  return nodes;
}

/** Every message, reply and result. With a query, only those that match it. */
export function sessionTree(state: State, { query = "" } = {}): TreeNode[] {
  const active = new Set(lineage(state, state.lanes.get(MAIN)?.leaf ?? null));
  const asides = new Set<number | null>();
  function describe(entry: Entry) {
    const { seq, time } = entry;
    const asks = isKind(entry, "request") ? entry.body.aside !== undefined : asides.has(entry.parent);
    if (asks && entry.kind !== "reply" && entry.kind !== "failure") asides.add(seq);
    const inView = (entry.lane === MAIN || active.has(entry)) && !(asks && entry.kind === "reply");
    const words = inView ? wordsOf(entry) : undefined;
    if (words === undefined) return undefined;
    const type = typeOf(entry);
    const place = type === "user" ? { target: entry.parent ?? seq, text: words } : { target: seq };
    return { type, title: oneLine(words), time, active: active.has(entry), ...place };
  }
  const nodes = outline(state.events, describe, (_, branches) => branches > 1);
  if (!query.trim()) return nodes;
  const find = finder(query);
  return nodes.flatMap((node) => {
    const title = find(wordsOf(state.events[node.seq] as Entry) ?? "");
    return title === undefined ? [] : { ...node, title };
  });
}

/** `*` marks the branch in use, and `+` the start of each branch. */
export function formatTree(nodes: readonly TreeNode[]): string {
  const depths = new Map(nodes.map(({ seq, depth }) => [seq, depth]));
  const line = ({ seq, parent, type, title, depth, active }: TreeNode) => {
    const starts = depth > (parent === null ? 0 : (depths.get(parent) ?? depth));
    const indent = depth ? `${"  ".repeat(Math.min(depth, 20) - 1)}${starts ? "+" : " "} ` : "";
    return `${active ? "*" : " "} ${String(seq).padStart(5)} ${indent}${type}: ${title}`;
  };
  return nodes.map(line).join("\n");
}
