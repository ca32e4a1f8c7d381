// An approval or a question of the model's, as a dialog.
import { type Answer, type Event, MAIN } from "../../core/events.ts";
import type { App } from "./app.ts";
import { type Chosen, DIALOG_CHROME, Dialog, type DialogSpec } from "./dialog.ts";
import { dim, exposed, safe, wrap, yellow } from "./style.ts";

interface Option {
  label: string;
  answer: Omit<Answer, "by">;
}

/** All of it, however long, with every hidden character written out. */
function questionText({ body }: Event<"question">, width: number): string[] {
  if (body.type === "input") return wrap(safe(body.text), width);
  const reason = body.reason ? ["", ...wrap(yellow(exposed(body.reason)), width)] : [];
  const rules = body.rules?.length ? wrap(dim(`Rule: ${exposed(body.rules.join(", "))}`), width) : [];
  return [...wrap(exposed(body.text), width), ...reason, ...rules];
}

function questionSpec({ body, lane }: Event<"question">): DialogSpec<Option> {
  const from = lane === MAIN ? "" : ` (${lane})`;
  if (body.type === "input") {
    const choices = body.options?.map((text) => ({ label: text, answer: { allow: true, text } }));
    const placeholder = choices?.length ? "Or type another answer" : "Type your answer";
    return { title: `Question${from}`, choices, typing: "text", placeholder, urgent: true };
  }
  const remembered = { label: "Allow, and keep the rule for this session", answer: { allow: true, remember: true } };
  const choices = [
    { label: body.call ? "Allow once" : "Approve", answer: { allow: true } },
    ...(body.rules?.length ? [remembered] : []),
    { label: "Decline", answer: { allow: false } },
  ];
  return { title: `Approval${from}`, choices, typing: "text", placeholder: "Or say what to do instead", urgent: true };
}

function answerOf({ body }: Event<"question">, chosen: Chosen<Option> | undefined): Answer {
  const text = chosen?.text || undefined;
  const answer = chosen?.choice?.answer ?? { allow: body.type === "input" && text !== undefined, text };
  return { ...answer, by: "terminal" };
}

/** The choices, the footer and the gap above. */
const AROUND_TEXT = DIALOG_CHROME + 6;

/** Keeps a dialog open for the oldest question that waits, whichever screen answers it. */
export class Questions {
  private open?: { question: Event<"question">; dialog?: Dialog<Option> };

  constructor(private readonly app: App) {}

  get dialog(): Dialog | undefined {
    return this.open?.dialog as Dialog | undefined;
  }

  sync(): void {
    const { view, live } = this.app.attached;
    const [question] = view.questions;
    if (question === this.open?.question) return;
    this.open = question && { question };
    const { open } = this;
    if (!open) return;
    open.dialog = new Dialog({ ...questionSpec(open.question), body: this.bodyOf(open.question) }, (chosen) => {
      open.dialog = undefined;
      this.app.attempt(() => live.answer(open.question.seq, answerOf(open.question, chosen)));
    });
  }

  /** Text too tall for the window is printed whole above the dialog, where it can be scrolled. */
  private bodyOf(question: Event<"question">): (width: number) => string[] {
    let shown: { epoch: number; lines: string[] } | undefined;
    return (width) => {
      const { epoch } = this.app.display;
      if (shown?.epoch === epoch) return shown.lines;
      const lines = questionText(question, width);
      const room = Math.max(1, this.app.screen.terminal.rows - AROUND_TEXT);
      const tall = lines.length > room;
      if (tall) this.app.display.print(["", ...lines.map((line) => yellow("│ ") + line)]);
      const pointer = `All ${lines.length} lines are above. Scroll up to read them.`;
      shown = { epoch, lines: tall ? wrap(pointer, width) : lines };
      return shown.lines;
    };
  }
}
