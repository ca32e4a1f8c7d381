// The one fold from a session's updates to what every screen shows. It runs in Node and in a browser.
import { type Entry, type Event, isKind, MAIN } from "../../core/events.ts";
import { apply, emptyState, laneOf, lineage } from "../../core/state.ts";
import { type Todo, todosOf } from "../../plugin/todo.ts";
import type { NoticeBlock } from "./blocks.ts";
import type { LiveUpdate } from "./live.ts";
import { change, outerCall, Transcript } from "./transcript.ts";

export class View {
  /** The record so far. `state.events.length` is the `seq` to watch from after a lost connection. */
  readonly state = emptyState();
  private readonly displays = new Map<number, string>();
  /** A lane's transcript is replaced when the lane moves in the history. */
  readonly lanes = new Map([[MAIN, new Transcript(MAIN, this.state, this.displays)]]);

  constructor(events: Iterable<Entry> = []) {
    for (const event of events) this.applyEvent(event);
  }

  get main(): Transcript {
    return this.lane(MAIN);
  }

  get todos(): Todo[] {
    return todosOf(laneOf(this.state, MAIN));
  }

  /** Of every lane, oldest first. */
  get questions(): Event<"question">[] {
    return [...this.state.questions.values()];
  }

  lane(name: string): Transcript {
    return this.lanes.get(name) ?? this.rebuild(name);
  }

  apply(update: LiveUpdate, now = Date.now()): void {
    if (update.type === "event" && update.display !== undefined) this.displays.set(update.event.seq, update.display);
    if (update.type === "event") this.applyEvent(update.event);
    else if (update.type === "notice") this.notice(update.text, "warning", now);
    else if (update.type === "delta") this.lane(update.lane).delta(update);
    else if (update.type === "output") this.lane(update.lane).output(update.call, update.text);
    else this.lane(update.lane).started(update.call, update.tool, update.args, now);
  }

  /** Shows text that is not in the record, such as a command's answer. */
  notice(text: string, level: NoticeBlock["level"] = "info", now = Date.now(), command?: string): void {
    this.main.notice(text, level, now, command);
  }

  /** Call this before watching again: the text in flight is sent whole to each new watcher. */
  forgetInFlight(): void {
    for (const { reply, open } of this.lanes.values()) {
      if (reply) change(reply, { thinking: "", text: "", writing: 0 });
      for (const block of open.values()) if (block.type === "call") change(block, { output: "" });
    }
  }

  private applyEvent(entry: Entry): void {
    if (entry.seq < this.state.events.length) return;
    const transcript = this.lane(entry.lane);
    apply(this.state, entry);
    if (entry.kind === "branch") this.rebuild(entry.lane);
    else if (entry.kind === "recovery") for (const lane of this.lanes.values()) lane.apply(entry);
    else transcript.apply(entry);

    const from = isKind(entry, "branch") ? entry.body.from : undefined;
    const starter = from?.call ? this.lanes.get(from.lane)?.call(outerCall(from.call)) : undefined;
    if (starter) change(starter, { lanes: [...starter.lanes, entry.lane] });
  }

  private rebuild(name: string): Transcript {
    const transcript = new Transcript(name, this.state, this.displays);
    for (const entry of lineage(this.state, this.state.lanes.get(name)?.leaf ?? null)) {
      if (entry.lane === name) transcript.apply(entry);
    }
    this.lanes.set(name, transcript);
    return transcript;
  }
}
