// A task's result, patch and bundle, from its session's record.
import { binaryPatch } from "../../plugin/binary-patch.ts";
import { type Changes, changeEvents, formatChanges, listed, netChanges } from "../../plugin/changes.ts";
import { type Entry, isKind, type Paths, type Session, type Store, type TurnResult } from "../../plugin/index.ts";
import { exportSession } from "../audit/export.ts";
import type { Outcome } from "./result.ts";
import type { Job } from "./tasks.ts";

const timeOf = (entry: Entry | undefined) => new Date(entry?.time ?? 0).toISOString();

function notesOn({ state }: Session, { files, uncovered = [] }: Changes, unseen: string[]): string[] {
  const turns = (state.byKind["check.summary"] ?? []).map(({ body }) => body.tests);
  const lists = {
    "Changed, and not in the patch": [...uncovered, ...unseen],
    "The patch may also hold others' changes to": files.flatMap(({ path, late }) => (late ? path : [])),
    "Tests changed or deleted": turns.flatMap((tests) => (tests ? [...tests.changed, ...tests.deleted] : [])),
  };
  return Object.entries(lists).flatMap(([title, paths]) =>
    paths.length ? `${title}: ${listed([...new Set(paths)])}.` : [],
  );
}

/** Takes the seams that it needs while the session is open. Call what it gives once the session has closed. */
export function outcomeFor({ task }: Job, session: Session, paths: Paths) {
  const [store, flows, credentials] = [session.find("store"), session.find("flows"), session.find("credentials")];
  /** `unseen` are files that changed with no trace in the record. */
  return async (end: TurnResult, unseen: string[]): Promise<Outcome> => {
    const { id, state, head } = session;
    const machine = { store: store as Store, paths, env: process.env };
    const exported = await exportSession(machine, id, { withhold: [], secrets: credentials?.secrets() ?? [], flows });
    const events = changeEvents(state.events);
    const changes = await netChanges(events, session.readBlob);
    const patch = await formatChanges(changes.files, { prefix: events[0]?.body.prefix, binary: binaryPatch });
    const notes = [...notesOn(session, changes, unseen), ...exported.notes];
    const checked = state.byKind["check.result"]?.at(-1)?.body;
    const [first] = state.events;
    return {
      result: {
        id: task.id,
        session: id,
        ...end,
        // Here that flag is the batch's ceiling, and raising it would not help.
        message: end.message?.replace("Raise --budget", "Raise the budget in its line"),
        dollars: state.ledger.unpriced ? null : Number(state.ledger.spent) / 1e12,
        steps: state.events.filter(({ kind }) => kind === "reply").length,
        files: changes.files.length,
        base: first && isKind(first, "session") ? first.body.baseCommit : undefined,
        check: checked && (checked.passed ? "passed" : "failed"),
        started: timeOf(first),
        ended: timeOf(state.events.findLast(({ kind }) => kind === "end")),
        size: head?.size,
        root: head?.root,
        notes: notes.length ? notes : undefined,
      },
      outputs: { patch: Buffer.from(patch), bundle: Buffer.concat(exported.bundle) },
    };
  };
}
