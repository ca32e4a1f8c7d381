// What stays in sight around the editor: questions, the todo list, waiting messages and the footer.

import { useEffect, useState } from "preact/hooks";
import { type Answer, type Event, MAIN } from "../../../core/events.ts";
import { counted, oneLine, printable, revealed } from "../../../core/text.ts";
import type { Todo } from "../../../plugin/todo.ts";
import { Heading } from "../../components/blocks.tsx";
import { Button, Fold, Track } from "../../components/chrome.tsx";
import { Markdown } from "../../components/markdown.tsx";
import { footerOf, formatCount, formatDuration, typedIn, waitingIn } from "../../view/index.ts";
import type { Actions } from "./actions.ts";
import type { Connection } from "./connection.ts";
import { useKeys } from "./keys.ts";
import { hrefOf } from "./route.ts";

/** It never takes the focus: a key that was meant for the editor must not approve anything. */
export function Question({ event: { seq, lane, body }, actions }: { event: Event<"question">; actions: Actions }) {
  const [words, setWords] = useState("");
  const approval = body.type === "approval";
  const answer = (given: Omit<Answer, "by">) => actions.answer(seq, { text: words.trim() || undefined, ...given });
  // The second half of a double click would land on the next question.
  const button = (label: string, given: Omit<Answer, "by">, title?: string, look = "button") => (
    <Button key={label} class={look} title={title} onClick={({ detail }) => detail < 2 && answer(given)}>
      {label}
    </Button>
  );
  useKeys(approval ? { "Alt+KeyY": () => answer({ allow: true }), "Alt+KeyN": () => answer({ allow: false }) } : {});
  return (
    <section class="question" role="alert" aria-label={approval ? "Approval" : "Question"}>
      <h2 class="label">
        {approval ? "Approval needed" : "A question for you"}
        {lane !== MAIN && ` · ${lane}`}
      </h2>
      <div class="asks">
        {approval ? <pre>{revealed(body.text)}</pre> : <Markdown text={body.text} />}
        {body.reason && <p class="plain">{revealed(body.reason)}</p>}
        {!!body.rules?.length && (
          <p class="faint">
            Remembering allows <code>{revealed(body.rules.join(", "))}</code> for the rest of this session.
          </p>
        )}
      </div>
      <div class="actions">
        {approval && button(body.call ? "Allow once" : "Approve", { allow: true }, "Alt+Y", "button primary")}
        {approval && !!body.rules?.length && button("Allow and remember", { allow: true, remember: true })}
        {!approval && body.options?.map((text) => button(printable(text), { allow: true, text }))}
        <input
          class="field"
          aria-label={approval ? "Why not" : "Your answer"}
          placeholder={approval ? "Or say what to do instead" : "Type an answer"}
          onInput={(event) => setWords(event.currentTarget.value)}
          onKeyDown={({ key, isComposing }) =>
            key === "Enter" && !isComposing && words.trim() && answer({ allow: !approval })
          }
        />
        {!approval && words.trim() && button("Answer", { allow: true }, "Enter", "button primary")}
        {button(approval ? "Deny" : "Skip", { allow: false }, approval ? "Alt+N" : undefined)}
      </div>
    </section>
  );
}

export function Todos({ items }: { items: Todo[] }) {
  const left = items.filter(({ status }) => status !== "completed");
  const now = left.find(({ status }) => status === "in_progress") ?? left[0];
  if (!now) return null;
  return (
    <Fold
      class="todos"
      summary={<Heading name={`Todo ${items.length - left.length}/${items.length}`} subject={now.text} />}
    >
      {items.map(({ text, status }) => (
        <p key={text} class={status}>
          {printable(text)}
        </p>
      ))}
    </Fold>
  );
}

export function Waiting({ connection, lane, actions }: { connection: Connection; lane: string; actions: Actions }) {
  const messages = waitingIn(connection.view.state, lane);
  const last = lane === MAIN ? messages.at(-1) : undefined;
  useKeys(last ? { "Alt+ArrowUp": () => actions.withdraw(last.seq, true) } : {});
  return messages.map((message) => (
    <div key={message.seq} class="queued">
      <span class="badge">{message.mode === "queue" ? "next turn" : "next step"}</span>
      <span class="subject">{oneLine(typedIn(message), 200)}</span>
      {last && (
        <>
          <Button onClick={() => actions.withdraw(message.seq, true)}>Edit</Button>
          <Button onClick={() => actions.withdraw(message.seq, false)}>Remove</Button>
        </>
      )}
    </div>
  ));
}

export function Working({ since, steps }: { since: number; steps: number }) {
  const [now, setNow] = useState(Date.now());
  useEffect(() => {
    const timer = setInterval(() => setNow(Date.now()), 1000);
    return () => clearInterval(timer);
  }, []);
  return (
    <p class="working faint">
      <i class="pulse" /> Working · {formatDuration(Math.max(0, now - since))} · {counted(steps, "step")}
    </p>
  );
}

export function Footer({ connection, actions }: { connection: Connection; actions: Actions }) {
  const { id, view, info, source } = connection;
  const { model, effort, context, cost, sandbox, branch, planning, goal, signed } = footerOf(view.state, info);
  const recorded = `${counted(signed, "event")}${source === "stored" ? ", not checked" : " recorded"}`;
  const usage = hrefOf({ session: id, tab: "usage" });
  return (
    <footer class="status">
      <Button title="Choose a model (Alt+L)" onClick={() => actions.run("/model")}>
        {model ?? "No model"}
        {effort && ` · ${effort}`}
      </Button>
      {context && (
        <a href={usage} title={`${formatCount(context.tokens)} of ${formatCount(context.window)} tokens`}>
          <Track class="of-model" size={context.share} />
          {Math.round(100 * context.share)}% context
        </a>
      )}
      <a href={usage}>{cost}</a>
      <span class={sandbox.weak ? "warning" : ""}>{sandbox.text}</span>
      {branch && <span>⎇ {branch}</span>}
      {planning && <span class="warning">planning</span>}
      {goal && <span class="subject">goal: {goal}</span>}
      <span class="spacer" />
      {source === "terminal" && <span>in a terminal</span>}
      {signed > 0 && <a href={hrefOf({ session: id, tab: "proof" })}>{recorded}</a>}
    </footer>
  );
}
