import { useEffect, useLayoutEffect, useMemo, useRef, useState } from "preact/hooks";
import { MAIN } from "../../../core/events.ts";
import { printable } from "../../../core/text.ts";
import { Changes } from "../../components/changes.tsx";
import { Around, Button, Contained, Empty, Tabs } from "../../components/chrome.tsx";
import { Code } from "../../components/code.tsx";
import { titleOf } from "../../components/session.tsx";
import { Timeline } from "../../components/timeline.tsx";
import { Usage } from "../../components/usage.tsx";
import { actionsOf, type Shown } from "./actions.ts";
import { callAttention } from "./attention.ts";
import { Chat } from "./chat.tsx";
import { Connection } from "./connection.ts";
import { Help, Picker } from "./dialogs.tsx";
import { Footer, Question } from "./dock.tsx";
import { Draft } from "./draft.ts";
import { useKeys } from "./keys.ts";
import { Proof } from "./proof.tsx";
import { go, hrefOf } from "./route.ts";

const TABS = ["chat", "changes", "timeline", "usage", "proof"] as const;
const DOUBLE_PRESS_MS = 500;

interface Props {
  id: string;
  tab?: string;
  turn?: string;
  /** A new value means that the user has just saved a provider. */
  saved?: { model: string };
  onSetup(): void;
  /** A turn began or ended, or the title changed. */
  onRest(): void;
}

/** The session's parts outside Preact. The view changes in place, and is drawn at most once a frame. */
function useSession(id: string) {
  const [, setVersion] = useState(0);
  const parts = useMemo(() => {
    let frame = 0;
    const redraw = () => {
      frame = 0;
      setVersion((version) => version + 1);
    };
    const connection: Connection = new Connection(id, {
      change() {
        if (!frame) frame = requestAnimationFrame(redraw);
      },
      attention: (text) => callAttention(text, titleOf(connection.view.state)),
    });
    return { connection, draft: new Draft(id, redraw), redraw };
  }, [id]);
  useLayoutEffect(() => parts.connection.open(), [parts]);
  return parts;
}

export function Session({ id, tab: wanted, turn, saved, onSetup, onRest }: Props) {
  const tab = TABS.find((name) => name === wanted) ?? "chat";
  const { connection, draft, redraw } = useSession(id);
  const { view, source, busy, lost, refusal, question } = connection;
  const [dialog, show] = useState<Shown>();
  const [lane, showLane] = useState(MAIN);
  const [expanded, setExpanded] = useState(false);
  const [thinking, setThinking] = useState(false);
  const [said, setSaid] = useState<{ text: string; level: string }>();
  const actions = actionsOf(connection, draft, lane, {
    show,
    showLane,
    setUp: onSetup,
    say(text, level, command) {
      if (tab === "chat" && lane === MAIN) view.notice(text, level, Date.now(), command);
      else setSaid({ text, level });
      redraw();
    },
  });
  const around = useMemo(
    () => ({
      readBlob: connection.readBlob,
      showLane,
      showChanges: (turn?: number) => go({ session: id, tab: "changes", turn: turn?.toString() }),
      expanded,
      thinking,
    }),
    [expanded, thinking],
  );

  const title = source ? titleOf(view.state) : "";
  useEffect(() => {
    document.title = title ? `${title} · Sworn` : "Sworn";
  }, [title]);
  useEffect(() => void (source && onRest()), [busy, title, source]);
  useEffect(() => setSaid(undefined), [tab, lane]);
  const first = useRef(saved);
  useEffect(() => {
    // A stored session keeps its model, and reads the new settings when it is opened.
    if (saved && saved !== first.current && source !== "stored")
      actions.run("/reload").then(() => actions.run(`/model ${saved.model}`));
  }, [saved]);

  const escaped = useRef(0);
  useKeys({
    Escape() {
      if (tab !== "chat") return;
      if (lane !== MAIN) showLane(MAIN);
      else if (busy) actions.stop();
      else if (Date.now() - escaped.current < DOUBLE_PRESS_MS) actions.run("/tree");
      else escaped.current = Date.now();
    },
    "Ctrl+KeyO": () => setExpanded(!expanded),
    "Alt+KeyT": () => setThinking(!thinking),
    "Alt+KeyL": () => actions.run("/model"),
  });

  if (refusal && !source) {
    return (
      <main class="column">
        <Empty title="This session cannot be shown">
          <p>{refusal}</p>
          {draft.text && <Code text={draft.text} />}
          <a href={hrefOf({})}>Start a new session</a>
        </Empty>
      </main>
    );
  }
  return (
    <Around.Provider value={around}>
      <main>
        <header class="top">
          <h1 class="subject">{title}</h1>
          <Button title="Esc Esc" onClick={() => actions.run("/tree")}>
            History
          </Button>
          <Tabs names={TABS} current={tab} onChoose={(name) => go({ session: id, tab: name })} />
        </header>
        {lost && (
          <p class="banner warning flush" role="alert">
            {refusal ?? "The connection was lost. Trying again…"}
          </p>
        )}
        {said && (
          <p class={`banner flush plain ${said.level === "error" ? "bad" : ""}`} role="status">
            {printable(said.text)}
          </p>
        )}
        {source && tab === "chat" && (
          <Chat connection={connection} draft={draft} actions={actions} lane={lane} onSetup={onSetup} />
        )}
        {source && tab !== "chat" && (
          <div class="pane" key={tab}>
            <div class="column wide">
              <Contained>
                {tab === "changes" && (
                  <Changes state={view.state} only={Number(turn)} run={busy ? undefined : actions.run} />
                )}
                {tab === "timeline" && <Timeline state={view.state} />}
                {tab === "usage" && <Usage state={view.state} />}
                {tab === "proof" && <Proof connection={connection} />}
              </Contained>
            </div>
          </div>
        )}
        {question && tab !== "chat" && (
          <div class="dock column">
            <Question key={question.seq} event={question} actions={actions} />
          </div>
        )}
        {source && <Footer connection={connection} actions={actions} />}
        {dialog?.type === "help" && <Help commands={dialog.commands} onClose={() => show(undefined)} />}
        {dialog?.type === "pick" && (
          <Picker key={dialog} {...dialog} onChoose={actions.run} onClose={() => show(undefined)} />
        )}
      </main>
    </Around.Provider>
  );
}
