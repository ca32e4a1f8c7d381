// Lets a program answer a session's questions.
import type { Answer, Plugin, Question } from "../plugin/index.ts";
import { ask as askTool } from "../plugins/ask/index.ts";

type Callback<T> = (question: Question, signal: AbortSignal) => T | Promise<T>;

/** The signal is aborted once the question no longer waits. */
export interface Callbacks {
  /** Decides whatever needs approval. `by` is the name that the record gives for the decision. */
  approve?: Callback<boolean | (Omit<Answer, "by"> & { by?: string })>;
  /** Answers a question of the model's. Undefined leaves it unanswered. */
  ask?: Callback<string | undefined>;
}

const BY = "program";

async function answer({ approve, ask }: Callbacks, question: Question, signal: AbortSignal): Promise<Answer> {
  if (question.type === "input") {
    const text = await ask?.(question, signal);
    return { allow: text !== undefined, by: BY, text };
  }
  if (!approve) return { allow: false, by: BY, text: `There is nobody to ask. ${question.hint ?? ""}`.trim() };
  const given = await approve(question, signal);
  return given && typeof given === "object" ? { ...given, by: given.by ?? BY } : { allow: given === true, by: BY };
}

/** The session stays headless, so a turn still waits for its background work. */
export function pluginsFor(callbacks: Callbacks): Plugin[] {
  const approver: Plugin = {
    name: "approver",
    setup: () => ({ provides: { approver: { ask: (question, signal) => answer(callbacks, question, signal) } } }),
  };
  const asking: Plugin = { name: "ask", setup: (host) => askTool().setup({ ...host, interactive: true }) };
  return callbacks.ask ? [approver, asking] : callbacks.approve ? [approver] : [];
}
