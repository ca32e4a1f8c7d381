// Which version of each file the model last saw. It is a fold over the record, so it holds after a resume or a branch.
import { type AsOf, type Entry, isKind, type LaneState, type ToolContext } from "../../plugin/index.ts";

interface Seen {
  leaf: number | null;
  byModel: Map<string, string>;
  /** With what the calls of tools and hooks saw, which the model did not. */
  byAnyone: Map<string, string>;
}

const folds = new WeakMap<LaneState, Seen>();

export function lastSeen({ lane, call }: ToolContext, source: string): string | undefined {
  const seen = folds.get(lane.state) ?? { leaf: null, byModel: new Map(), byAnyone: new Map() };
  folds.set(lane.state, seen);
  const { events } = lane.session.state;
  const fresh: Entry[] = [];
  for (let at = events[lane.state.leaf ?? -1]; at && at.seq !== seen.leaf; at = events[at.parent ?? -1]) fresh.push(at);
  seen.leaf = lane.state.leaf;

  for (const entry of fresh.reverse()) {
    for (const { source, version } of stampsOf(entry)) {
      if (!version) continue;
      seen.byAnyone.set(source, version);
      if (entry.kind !== "subresult") seen.byModel.set(source, version);
    }
  }
  return (lane.state.subcalls.has(call) ? seen.byAnyone : seen.byModel).get(source);
}

function stampsOf(entry: Entry): AsOf[] {
  if (isKind(entry, "message")) return entry.body.asOf ?? [];
  if (!isKind(entry, "result") && !isKind(entry, "subresult")) return [];
  const { status, details, asOf = [] } = entry.body;
  // An edit on top of somebody else's change does not show the model that change.
  return status === "ok" && !(details as { unseenChanges?: boolean } | undefined)?.unseenChanges ? asOf : [];
}
