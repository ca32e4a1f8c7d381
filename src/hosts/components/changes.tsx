// What each turn did to the files, from the recorded versions.

import type { ComponentChildren } from "preact";
import { useContext } from "preact/hooks";
import { isKind } from "../../core/events.ts";
import type { State } from "../../core/state.ts";
import { counted, oneLine, revealed } from "../../core/text.ts";
import { type ChangeEvent, formatChanges, listed, netChanges, ofTurn, turnStacks } from "../../plugin/changes.ts";
import { diffRows } from "../view/index.ts";
import { Around, Button, Contained, Empty, First, Fold, Problem, useAsync } from "./chrome.tsx";
import { Diff, Tally } from "./code.tsx";

const TURNS_SHOWN = 10;
const FILES_SHOWN = 100;
const FILES_OPEN = 12;

/** The first words of the turn that an `admit` event opened. */
function turnTitle({ events }: State, turn: number): string {
  const admit = events[turn];
  const message = isKind(admit, "admit") ? events[admit.body.messages[0] ?? -1] : undefined;
  return (isKind(message, "message") && oneLine(message.body.text)) || `The turn at event ${turn}`;
}

interface Props {
  state: State;
  /** The one turn to show. Otherwise all are, newest first. */
  only?: number;
  /** Takes /undo and /redo, where the session can be changed. */
  run?(command: string, times: number): void;
}

export function Changes({ state, only, run }: Props) {
  const { showChanges } = useContext(Around);
  const events = state.byKind["changes.files"] ?? [];
  const { done, undone } = turnStacks(events);
  const turns = [...new Set(events.flatMap(({ body }) => (body.action ? [] : body.turn)))].reverse();
  const shown = only !== undefined && turns.includes(only) ? [only] : turns;
  if (!turns.length) {
    return <Empty title="No files have changed">A turn that changes files appears here, with its diff.</Empty>;
  }
  const isUndone = (turn: number) =>
    undone.includes(turn) || (!done.includes(turn) && ofTurn(events, turn).some(({ body }) => body.files.length));
  // Turns are undone from the newest back, since each builds on the one before.
  const action = (name: string, stack: number[], turn: number, others: string) => {
    const times = stack.length - stack.indexOf(turn);
    return (
      run &&
      stack.includes(turn) && (
        <Button class="button" onClick={() => run(`/${name.toLowerCase()}`, times)}>
          {times > 1 ? `${name} with ${counted(times - 1, `${others} turn`)}` : name}
        </Button>
      )
    );
  };
  return (
    <>
      <First items={shown} size={TURNS_SHOWN}>
        {(turn) => (
          <Contained key={turn}>
            <Turn title={turnTitle(state, turn)} events={ofTurn(events, turn)}>
              {isUndone(turn) && <span class="badge">undone</span>}
              {action("Undo", done, turn, "later")}
              {action("Redo", undone, turn, "earlier")}
            </Turn>
          </Contained>
        )}
      </First>
      {shown.length < turns.length && (
        <Button class="more" onClick={() => showChanges()}>
          Show all {turns.length} turns
        </Button>
      )}
    </>
  );
}

function Turn({ title, events, children }: { title: string; events: ChangeEvent[]; children: ComponentChildren }) {
  const { readBlob } = useContext(Around);
  const { value, error } = useAsync(() => netChanges(events, readBlob), [events.length]);
  const { files = [], uncovered = [] } = value ?? {};
  return (
    <section class="turn">
      <header class="section-head">
        <h2>{title}</h2>
        {value && <span class="faint">{counted(files.length, "file")}</span>}
        {children}
      </header>
      <Problem text={error} />
      <First items={files} size={FILES_SHOWN}>
        {(file) => <File key={file.path} file={file} open={files.length <= FILES_OPEN} />}
      </First>
      {uncovered.length > 0 && <p class="warning">Changed, but not recorded: {revealed(listed(uncovered))}</p>}
    </section>
  );
}

function File({ file, open }: { file: Parameters<typeof formatChanges>[0][number]; open: boolean }) {
  const { value: rows = [], error } = useAsync(async () => diffRows(await formatChanges([file])), [file]);
  const summary = (
    <>
      <span class="subject">{revealed(file.path)}</span>
      <span class="figure">{file.before ? (file.after ? "" : "deleted") : "new"}</span>
      <Tally rows={rows} />
    </>
  );
  return (
    <Fold class="file" open={open} summary={summary}>
      <Problem text={error} />
      <Diff rows={rows} path={file.path} />
    </Fold>
  );
}
