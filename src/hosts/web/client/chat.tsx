import type { ComponentChildren } from "preact";
import { useLayoutEffect, useRef, useState } from "preact/hooks";
import { MAIN } from "../../../core/events.ts";
import { printable } from "../../../core/text.ts";
import { Transcript } from "../../components/blocks.tsx";
import { Button, Contained, Empty, Seal } from "../../components/chrome.tsx";
import { Lanes } from "../../components/session.tsx";
import { taskOf } from "../../view/lanes.ts";
import type { Actions } from "./actions.ts";
import { Composer } from "./composer.tsx";
import type { Connection } from "./connection.ts";
import { Question, Todos, Waiting, Working } from "./dock.tsx";
import type { Draft } from "./draft.ts";
import { folderName } from "./sidebar.tsx";

interface Props {
  connection: Connection;
  draft: Draft;
  actions: Actions;
  lane: string;
  onSetup(): void;
}

export function Chat({ connection, draft, actions, lane, onSetup }: Props) {
  const { view, source, info, question } = connection;
  const { blocks, turn } = view.lane(lane);
  const [sent, setSent] = useState(0);
  return (
    <>
      <Following key={lane} reset={sent}>
        {!blocks.length && !view.state.events.length && (
          <div class="welcome">
            <Seal />
            <Empty title={`What shall we do in ${info ? folderName(info.cwd) : "this project"}?`}>
              Every step is recorded and signed, and changes to files can be undone.
              <p class="hints">
                <kbd>/</kbd> commands <kbd>@</kbd> files <kbd>!</kbd> shell
              </p>
            </Empty>
          </div>
        )}
        {lane !== MAIN && (
          <div class="transcript">
            <p class="user plain">{printable(taskOf(view.state, lane) ?? lane)}</p>
          </div>
        )}
        <Transcript blocks={blocks} />
        {turn && source !== "stored" && !question && <Working since={turn.began} steps={turn.steps} />}
      </Following>
      <div class="dock column">
        <Lanes state={view.state} current={lane} />
        {info?.problem && (
          <p class="banner warning">
            {info.problem} <Button onClick={onSetup}>Set up a provider</Button>
          </p>
        )}
        {view.main.turn && source === "stored" && (
          <p class="banner">
            This turn has not ended. It was interrupted, or a headless run is at work on it.{" "}
            <Button onClick={() => actions.run("/continue")}>Finish it here</Button>
          </p>
        )}
        <Contained>
          <Todos items={view.todos} />
        </Contained>
        <Waiting connection={connection} lane={lane} actions={actions} />
        {question && <Question key={question.seq} event={question} actions={actions} />}
        <Composer
          connection={connection}
          draft={draft}
          lane={lane}
          onStop={actions.stop}
          onSend={(mode) => {
            setSent(sent + 1);
            actions.send(mode);
          }}
        />
      </div>
    </>
  );
}

/** Keeps the end in sight, until the reader scrolls up. */
function Following({ reset, children }: { reset: number; children: ComponentChildren }) {
  const pane = useRef<HTMLDivElement>(null);
  const place = useRef({ following: true, top: 0 });
  const follow = () => place.current.following && pane.current?.scrollTo(0, pane.current.scrollHeight);
  useLayoutEffect(() => {
    const observer = new ResizeObserver(follow);
    for (const element of [pane.current, pane.current?.firstElementChild]) observer.observe(element as Element);
    return () => observer.disconnect();
  }, []);
  useLayoutEffect(() => {
    place.current.following = true;
    follow();
  }, [reset]);
  function onScroll() {
    const { scrollTop: top, scrollHeight, clientHeight } = pane.current as HTMLDivElement;
    const atEnd = scrollHeight - top - clientHeight < 30;
    place.current = { top, following: atEnd || (place.current.following && top >= place.current.top) };
  }
  return (
    <div class="pane" ref={pane} onScroll={onScroll}>
      <div class="column">{children}</div>
    </div>
  );
}
