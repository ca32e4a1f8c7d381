// Questions and their answers are events, so that any host can answer and the record shows who did.
import { codeOf, messageOf } from "../core/errors.ts";
import { type Answer, isKind, type Question } from "../core/events.ts";
import type { LiveLane } from "./lane.ts";

const no = (text: string): Answer => ({ allow: false, by: "sworn", text });

export async function ask(lane: LiveLane, question: Question): Promise<Answer> {
  const { session } = lane;
  const approver = session.find("approver");
  const asking = new AbortController();
  const { seq } = lane.append({ kind: "question", body: question });
  const isOpen = () => session.state.questions.has(seq);
  const answerUnlessAnswered = (answer: Answer) =>
    session.answer(seq, answer).catch((error) => {
      if (codeOf(error) !== "usage") throw error;
    });

  if (!approver && !session.interactive)
    await answerUnlessAnswered(no(`There is nobody to ask. ${question.hint ?? ""}`.trim()));
  await session.commit();
  if (isOpen()) {
    await lane.until((done) => {
      Promise.resolve()
        .then(() => approver?.ask(question, asking.signal))
        .catch((error) => no(`The approver failed: ${messageOf(error)}`))
        .then((answer) => answer && answerUnlessAnswered(answer))
        .catch(done);
      return session.watch(() => isOpen() || done());
    });
  }
  asking.abort();
  await answerUnlessAnswered(no("The question was cancelled."));
  const answers = session.state.events.slice(seq).filter((entry) => isKind(entry, "answer"));
  return answers.find(({ body }) => body.question === seq)?.body as Answer;
}
