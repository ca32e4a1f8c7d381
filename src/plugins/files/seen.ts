// Which version of each file the model last saw. It is a fold over the record, so it holds after a resume or a branch.
import { type AsOf, type Entry, isKind, type LaneState, type ToolContext } from "../../plugin/index.ts";

interface Seen {
  leaf: number | null;
  byModel: Map<string, string>;
  /** With what the calls of tools and hooks saw, which the model did not. */
  byAnyone: Map<string, string>;
  /** The events that showed some of each file. */
  shownIn: Map<string, Entry[]>;
}

const folds = new WeakMap<LaneState, Seen>();

export function lastSeen(context: ToolContext, source: string): string | undefined {
  const { byAnyone, byModel } = seenBy(context);
  return (context.lane.state.subcalls.has(context.call) ? byAnyone : byModel).get(source);
}

/** Whether a rewrite drops a line that no read or diff showed, as past the end of a page or behind a mask. */
export function dropsUnseen(context: ToolContext, source: string, before: string, after: string): boolean {
  const dropped = new Set(before.split("\n").map((line) => line.trim()));
  const cross = (text: string) => {
    for (const line of text.split("\n")) dropped.delete(line.trim());
    return dropped.size === 0;
  };
  return (
    !cross(`${after}\n`) &&
    !seenBy(context)
      .shownIn.get(source)
      ?.findLast((entry) => cross(shownBy(entry)))
  );
}

function shownBy({ body }: Entry): string {
  const { text, details } = body as { text: string; details?: { diff?: unknown } };
  return typeof details?.diff === "string" ? details.diff.replace(/^[+ ]/gm, "") : text;
}

function seenBy({ lane }: ToolContext): Seen {
  const seen: Seen = folds.get(lane.state) ?? {
    leaf: null,
    byModel: new Map(),
    byAnyone: new Map(),
    shownIn: new Map(),
  };
  folds.set(lane.state, seen);
  const { events } = lane.session.state;
  const fresh: Entry[] = [];
  for (let at = events[lane.state.leaf ?? -1]; at && at.seq !== seen.leaf; at = events[at.parent ?? -1]) fresh.push(at);
  seen.leaf = lane.state.leaf;

  for (const entry of fresh.reverse()) {
    for (const { source, version } of stampsOf(entry)) {
      if (!version) continue;
      if (!seen.shownIn.get(source)?.push(entry)) seen.shownIn.set(source, [entry]);
      seen.byAnyone.set(source, version);
      if (entry.kind !== "subresult") seen.byModel.set(source, version);
    }
  }
  return seen;
}

function stampsOf(entry: Entry): AsOf[] {
  if (isKind(entry, "message")) return entry.body.asOf ?? [];
  if (!isKind(entry, "result") && !isKind(entry, "subresult")) return [];
  const { status, details, asOf = [] } = entry.body;
  // An edit on top of somebody else's change does not show the model that change.
  return status === "ok" && !(details as { unseenChanges?: boolean } | undefined)?.unseenChanges ? asOf : [];
}
