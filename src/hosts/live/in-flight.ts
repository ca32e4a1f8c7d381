import type { Update } from "../../plugin/index.ts";
import { OUTPUT_TAIL } from "../view/transcript.ts";

/** The updates that are not in the record yet, joined, so that a late watcher sees what an early one does. */
export class InFlight {
  private readonly lanes = new Map<string, Map<string, Update>>();

  apply(update: Update): void {
    if (update.type === "notice") return;
    const name = update.type === "event" ? update.event.lane : update.lane;
    const lane = this.lanes.get(name) ?? new Map<string, Update>();
    if (update.type === "event") {
      const { kind, body } = update.event;
      if (kind === "end") lane.clear();
      if (kind === "reply" || kind === "failure") for (const part of ["text", "reasoning", "args"]) lane.delete(part);
      if ((kind === "result" || kind === "subresult") && body) {
        for (const type of ["started", "output"]) lane.delete(`${type} ${body.call}`);
      }
    } else {
      const key = update.type === "delta" ? update.part : `${update.type} ${update.call}`;
      lane.set(key, joined(lane.get(key), update));
    }
    if (lane.size) this.lanes.set(name, lane);
    else this.lanes.delete(name);
  }

  list(): Update[] {
    return [...this.lanes.values()].flatMap((lane) => [...lane.values()]);
  }
}

function joined(before: Update | undefined, update: Update): Update {
  if (!before || !("text" in before) || !("text" in update)) return update;
  const text = before.text + update.text;
  return { ...update, text: update.type === "output" ? text.slice(-OUTPUT_TAIL) : text };
}
