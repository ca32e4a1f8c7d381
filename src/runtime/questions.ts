// Questions and their answers are events, so that any host can answer and the record shows who did.
import { messageOf } from "../core/errors.ts";
import { type Answer, isKind, type Question } from "../core/events.ts";
import type { LiveLane } from "./lane.ts";

export async function ask(lane: LiveLane, question: Question): Promise<Answer> {
  const { session } = lane;
  const approver = session.mounts.find("approver");
  const asking = new AbortController();
  const { seq } = lane.append({ kind: "question", body: question });
  const answerIfOpen = (answer: Answer) => session.state.questions.has(seq) && session.answer(seq, answer);
  const no = (text: string): Answer => ({ allow: false, by: "sworn", text });

  if (!approver && !session.interactive) answerIfOpen(no(`There is nobody to ask. ${question.hint ?? ""}`.trim()));
  await session.commit();
  if (session.state.questions.has(seq)) {
    await lane.until((done) => {
      const stop = session.watch((update) => {
        if (update.type === "event" && isKind(update.event, "answer") && update.event.body.question === seq) done();
      });
      Promise.resolve()
        .then(() => approver?.ask(question, asking.signal))
        .catch((error) => no(`The approver failed: ${messageOf(error)}`))
        .then((answer) => answer && answerIfOpen(answer))
        .catch(done);
      return stop;
    });
  }
  asking.abort();
  answerIfOpen(no("The question was cancelled."));
  const answers = session.state.events.slice(seq).filter((entry) => isKind(entry, "answer"));
  return answers.find(({ body }) => body.question === seq)?.body as Answer;
}
