// A task's result, patch and bundle, from its session's record.
import { type Changes, changeEvents, listed, netChanges } from "../../plugin/changes.ts";
import { type Entry, isKind, type Paths, type Session, type Store, type TurnResult } from "../../plugin/index.ts";
import { secretMasker } from "../../plugin/secrets.ts";
import { labelled } from "../audit/choose.ts";
import { exportSession } from "../audit/export.ts";
import { patchOf } from "./patch.ts";
import type { Outcome } from "./result.ts";
import type { Job } from "./tasks.ts";

const CUT_OFF = "A call was cut off on another machine, and the patch may lack what it wrote.";

const timeOf = (entry: Entry | undefined) => new Date(entry?.time ?? 0).toISOString();

function notesOn({ state }: Session, { files, uncovered = [] }: Changes, unseen: string[], withheld: string[]) {
  const turns = (state.byKind["check.summary"] ?? []).map(({ body }) => body.tests);
  const lists = {
    "Withheld from the patch, for a secret or a label": withheld,
    "Changed, and not in the patch": [...uncovered, ...unseen],
    "The patch may also hold others' changes to": files.flatMap(({ path, late }) => (late ? path : [])),
    "Tests changed or deleted": turns.flatMap((tests) => (tests ? [...tests.changed, ...tests.deleted] : [])),
  };
  return Object.entries(lists).flatMap(([title, paths]) =>
    paths.length ? `${title}: ${listed([...new Set(paths)])}.` : [],
  );
}

/** The snapshot from before such a call stayed on its machine. */
function wasCutOffElsewhere({ state: { events } }: Session): boolean {
  const moved = events.findIndex(({ kind }) => kind === "key");
  return moved >= 0 && events.slice(moved).some((event) => isKind(event, "result") && event.body.status === "unknown");
}

/** Takes the seams that it needs while the session is open. Call what it gives once the session has closed. */
export function outcomeFor({ task }: Job, session: Session, paths: Paths) {
  const [store, flows, credentials] = [session.find("store"), session.find("flows"), session.find("credentials")];
  /** `unseen` are files that changed with no trace in the record. */
  return async (end: TurnResult, unseen: string[]): Promise<Outcome> => {
    const { id, state, head } = session;
    const secrets = credentials?.secrets() ?? [];
    const machine = { store: store as Store, paths };
    const exported = await exportSession(machine, id, { withhold: [], secrets, flows });

    // What the bundle withholds must not leave beside it, in the patch or the result.
    const mask = secretMasker(() => secrets);
    const labels = [...new Set(state.events.flatMap((event) => event.labels))];
    const kept = (await flows?.barred(labels, "export", { id, events: state.events })) ?? [];
    const closed = new Set(labelled(state.events, kept));
    const events = changeEvents(state.events);
    const barred = events.flatMap(({ seq, body }) => (closed.has(seq) ? body.files.map(({ path }) => path) : []));
    const changes = await netChanges(events, session.readBlob);
    const [first] = state.events;
    const base = isKind(first, "session") ? first.body.baseCommit : undefined;
    const rules = { prefix: events[0]?.body.prefix, base, secrets, barred: new Set(barred) };
    const { patch, withheld } = await patchOf(changes.files, rules);

    const notes = [...notesOn(session, changes, unseen, withheld), ...exported.notes];
    if (task.cwd && wasCutOffElsewhere(session)) notes.push(CUT_OFF);
    const checked = state.byKind["check.result"]?.at(-1)?.body;
    return {
      result: {
        id: task.id,
        session: id,
        ...end,
        text: kept.length ? "" : await mask(end.text),
        // Here that flag is the batch's ceiling, and raising it would not help.
        message: end.message?.replace("Raise --budget", "Raise the budget in its line"),
        dollars: state.ledger.unpriced ? null : Number(state.ledger.spent) / 1e12,
        steps: state.events.filter(({ kind }) => kind === "reply").length,
        files: changes.files.length,
        base,
        check: checked && (checked.passed ? "passed" : "failed"),
        started: timeOf(first),
        ended: timeOf(state.events.findLast(({ kind }) => kind === "end")),
        size: head?.size,
        root: head?.root,
        notes: notes.length ? await Promise.all(notes.map(mask)) : undefined,
        withheld: withheld.length || undefined,
      },
      outputs: { patch, bundle: Buffer.concat(exported.bundle) },
    };
  };
}
