// Undo, redo and diff. Each works from the record alone.
import * as changes from "../../plugin/changes.ts";
import { type Lane, lineage, SwornError } from "../../plugin/index.ts";
import { applyChanges } from "../../plugin/restore.ts";
import { recordChanges } from "./record.ts";
import type { Tracker } from "./tracker.ts";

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
    return this.move("undo", ({ done }) => {
      const lastOfTurn = new Map(this.events.flatMap(({ seq, body }) => (body.action ? [] : [[body.turn, seq]])));
      const onBranch = changes.changeEvents(lineage(state, seq));
      const wanted = changes.turnStacks(onBranch).done.filter((turn) => (lastOfTurn.get(turn) ?? 0) <= seq);
      const undo = done.filter((turn) => !wanted.includes(turn)).map((turn): Move => ({ turn, action: "undo" }));
      const redo = wanted.filter((turn) => !done.includes(turn)).map((turn): Move => ({ turn, action: "redo" }));
      return [...undo.reverse(), ...redo];
    });
  }

  private async move(verb: string, choose: (stacks: ReturnType<typeof changes.turnStacks>) => Move[]) {
    const { lane } = this;
    if (lane.busy) throw new SwornError("usage", `The agent is at work. Cancel the turn, then ${verb}.`);
    return lane.between(async (): Promise<changes.Restored> => {
      await this.tracker.settle();
      const moves = choose(changes.turnStacks(this.events));
      const outcomes = [];
      for (const move of moves) outcomes.push(await this.restore(move));
      const text = outcomes.map((outcome) => outcome.text).join("\n");
      if (text) {
        const told = `The user moved files back or forward in time. Read them again before you rely on them.\n${text}`;
        lane.append({ kind: "note", body: { from: "undo", text: told } });
        await lane.session.commit();
      }
      return {
        turns: moves.map(({ turn }) => turn),
        restored: [...new Set(outcomes.flatMap(({ restored }) => restored))],
        kept: [...new Set(outcomes.flatMap(({ kept }) => kept))],
        text: text || `There is nothing to ${verb}.`,
      };
    });
  }

  private async restore(move: Move) {
    const { lane } = this;
    const { session } = lane;
    const { tree } = this.tracker;
    const events = changes.ofTurn(this.events, move.turn);
    const root = events.at(-1)?.body.root;
    if (root !== tree.workspace.root) {
      throw new SwornError("usage", `That turn changed files in ${root}. Go to that folder to ${move.action} it.`);
    }
    const made = await changes.netChanges(events, session.readBlob);
    lane.append({ kind: "changes.restore", body: move });
    await session.commit();
    const { done, kept } = await applyChanges(tree, move.action === "undo" ? inverse(made) : made);
    await recordChanges(lane, tree, move, done);
    const restored = done.files.map(({ path }) => path).sort();
    const names = restored.length ? `: ${changes.listed(restored, 20)}` : "";
    const lines = [
      `${move.action === "undo" ? "Undid" : "Redid"} the changes to ${changes.fileCount(restored.length)}${names}`,
      kept.length &&
        `Left alone, because they may hold work that is not the turn's, or cannot be written: ${changes.listed(kept, 20)}`,
      made.uncovered?.length && `Not covered by undo: ${changes.listed(made.uncovered)}`,
    ];
    return { restored, kept, text: lines.filter(Boolean).join("\n") };
  }
}
