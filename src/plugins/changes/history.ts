// Undo, redo and diff. Each works from the record, and from the shelf for files that are kept out of it.
import { counted } from "../../core/text.ts";
import * as changes from "../../plugin/changes.ts";
import { type Lane, lineage, SwornError } from "../../plugin/index.ts";
import { applyChanges } from "../../plugin/restore.ts";
import { recordChanges } from "./record.ts";
import type { Tracker } from "./tracker.ts";

type Stacks = ReturnType<typeof changes.turnStacks>;
type Move = Required<changes.Cause>;

const inverse = ({ files, made, removed }: changes.Changes): changes.Changes => ({
  files: files.map((change) => ({ ...change, before: change.after, after: change.before })),
  made: removed,
  removed: made,
});

export class History {
  constructor(
    private readonly lane: Lane,
    private readonly tracker: Tracker,
  ) {}

  private get events(): changes.ChangeEvent[] {
    return this.lane.session.state.byKind["changes.files"] ?? [];
  }

  async diff(args: string): Promise<string> {
    if (!/^(all)?$/.test(args)) throw new SwornError("usage", "Use /diff for the last turn, or /diff all.");
    return (await changes.diffOf(this.events, this.lane.session.readBlob, args === "all")) || "No files have changed.";
  }

  undo(): Promise<changes.Restored> {
    return this.move("undo", ({ done }) => done.slice(-1).map((turn) => ({ turn, action: "undo" })));
  }

  redo(): Promise<changes.Restored> {
    return this.move("redo", ({ undone }) => undone.slice(-1).map((turn) => ({ turn, action: "redo" })));
  }

  /** The event may be on another branch, whose turns then have to be redone. */
  rewind(seq: number): Promise<changes.Restored> {
    const { state } = this.lane.session;
    if (!state.events[seq]) throw new SwornError("usage", `This session has no event ${seq}.`);
    const choose = ({ done }: Stacks) => {
      const lastOfTurn = new Map(this.events.flatMap(({ seq, body }) => (body.action ? [] : [[body.turn, seq]])));
      const onBranch = changes.changeEvents(lineage(state, seq));
      const wanted = changes.turnStacks(onBranch).done.filter((turn) => (lastOfTurn.get(turn) ?? 0) <= seq);
      const undo = done.filter((turn) => !wanted.includes(turn)).map((turn): Move => ({ turn, action: "undo" }));
      const redo = wanted.filter((turn) => !done.includes(turn)).map((turn): Move => ({ turn, action: "redo" }));
      return [...undo.reverse(), ...redo];
    };
    return this.move("undo", choose, seq);
  }

  private async move(verb: string, choose: (stacks: Stacks) => Move[], since?: number) {
    const { lane } = this;
    if (lane.busy) throw new SwornError("usage", `The agent is at work. Cancel the turn, then ${verb}.`);
    return lane.between(async (): Promise<changes.Restored> => {
      await this.tracker.settle();
      const moves = choose(changes.turnStacks(this.events));
      const outcomes = [];
      for (const move of moves) outcomes.push(await this.restore(move));
      // A turn that changed nothing but what undo does not cover is passed over, which must not look like undoing it.
      const passed = verb === "undo" ? this.passedOver(since ?? moves[0]?.turn ?? 0) : [];
      const told = outcomes.map((outcome) => outcome.text).join("\n");
      if (told) {
        const text = `The user moved files back or forward in time. Read them again before you rely on them.\n${told}`;
        lane.append({ kind: "note", body: { from: "undo", text } });
        await lane.session.commit();
      }
      const unwatched = verb === "undo" ? (this.tracker.snapshots.latest?.unwatched ?? []) : [];
      const lines = [
        told || `There is nothing to ${verb}.`,
        passed.length &&
          `Changed by ${told ? "a later" : "a"} turn, and not covered by undo: ${changes.listed(passed)}`,
        unwatched.length && `Not looked into, so any change there stays: ${changes.listed(unwatched)}`,
        ...outcomes.map(
          ({ copies }) =>
            copies && `Redo brings them back. If you saved one yourself while a command ran, its copy is in ${copies}`,
        ),
      ];
      return {
        turns: moves.map(({ turn }) => turn),
        restored: [...new Set(outcomes.flatMap(({ restored }) => restored))],
        kept: [...new Set([...outcomes.flatMap(({ kept }) => kept), ...passed])],
        text: lines.filter(Boolean).join("\n"),
      };
    });
  }

  /** What changed, from a turn on, in turns that have nothing that undo covers. */
  private passedOver(first: number): string[] {
    const covered = new Set(this.events.flatMap(({ body }) => (body.files.length || body.shelved ? body.turn : [])));
    const others = this.events.filter(({ body }) => body.turn >= first && !covered.has(body.turn));
    return [...new Set(others.flatMap(({ body }) => body.uncovered ?? []))];
  }

  private async restore(move: Move) {
    const { lane, tracker } = this;
    const { session } = lane;
    const { tree } = tracker;
    const { shelf } = tracker.cache;
    const events = changes.ofTurn(this.events, move.turn);
    const root = events.at(-1)?.body.root;
    if (root !== tree.workspace.root) {
      throw new SwornError("usage", `That turn changed files in ${root}. Go to that folder to ${move.action} it.`);
    }
    const isUndo = move.action === "undo";
    const { uncovered = [], ...made } = await changes.netChanges(events, session.readBlob, shelf);
    // Nothing tells a save of the user's from the work of a command that ran at the time.
    const copies = isUndo ? shelf.layOut(`${session.id}-${move.turn}`, made.files) : undefined;
    lane.append({ kind: "changes.restore", body: move });
    await session.commit();
    const { done, kept } = await applyChanges(tree, isUndo ? inverse(made) : made);
    await recordChanges(lane, tracker, move, done);
    const restored = done.files.map(({ path }) => path).sort();
    const names = restored.length ? `: ${changes.listed(restored, 20)}` : "";
    const part = kept.length || uncovered.length ? " only part of the turn," : "";
    const lines = [
      `${isUndo ? "Undid" : "Redid"}${part} the changes to ${counted(restored.length, "file")}${names}`,
      kept.length &&
        `Left alone, because they may hold work that is not the turn's, or cannot be written: ${changes.listed(kept, 20)}`,
      uncovered.length && `Not covered by undo: ${changes.listed(uncovered)}`,
    ];
    const text = lines.filter(Boolean).join("\n");
    return { restored, kept: [...kept, ...uncovered], text, copies: restored.length ? copies : undefined };
  }
}
