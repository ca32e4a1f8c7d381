import { type Lane, lineage, oneLine, type Session, SwornError, textOf } from "../../plugin/index.ts";
import { formatTree, sessionTree, wordsOf } from "../../plugin/tree.ts";

export const tree = ({ state }: Session, query: string): string =>
  formatTree(sessionTree(state, { query })) || (query ? "Nothing matches." : "The session is empty.");

export async function name(session: Session, text: string): Promise<string> {
  const name = oneLine(await session.mask(text), 200);
  if (!name) return session.state.name ?? "This session has no name. Give one: /name NAME";
  session.main.append({ kind: "name", body: { name } });
  return `Named "${name}".`;
}

export async function branch({ main, state }: Session, args: string): Promise<string> {
  const [, number, wanted] = /^(\d+)(?:\s+(?:--)?(summary))?$/i.exec(args.trim()) ?? [];
  if (!number) throw new SwornError("usage", "Write /branch EVENT, or /branch EVENT summary. /tree lists the events.");
  const target = Number(number);
  if (!state.events[target]) throw new SwornError("usage", `This session has no event ${target}. See /tree.`);
  if (main.busy) throw new SwornError("usage", "The agent is at work. Cancel the turn before moving in the history.");
  const { leaf, labels } = main.state;
  const text = wanted && (await main.between(() => summariseLeft(main, target)));
  await main.branch(target);
  // The summary may repeat anything that the branch had seen, so it takes that branch's labels.
  if (text)
    main.append({ kind: "note", labels, body: { from: "branch", text: `On another branch, now left:\n${text}` } });
  return `Now at event ${target}. /branch ${leaf} goes back. Files are as they were; /undo changes those.`;
}

async function summariseLeft(lane: Lane, target: number): Promise<string | undefined> {
  const { state } = lane.session;
  const shared = new Set(lineage(state, target));
  const first = lineage(state, lane.state.leaf).find((entry) => !shared.has(entry) && wordsOf(entry));
  if (!first) return undefined;
  const outcome = await lane.aside(
    `The user is going back to before this point: "${oneLine(wordsOf(first) ?? "", 200)}". Call no tool. In at most 300 ` +
      "words, say what was tried from there on, what was learnt, and which files were changed.",
  );
  const text = outcome.kind === "reply" && outcome.body.stop === "end" && textOf(outcome.body.parts).trim();
  if (text) return text;
  const cause = outcome.kind === "reply" ? "The answer was empty or cut off." : (outcome.body.message ?? "Cancelled.");
  throw new SwornError(
    "unavailable",
    `There is no summary, so nothing moved. ${cause} To go without: /branch ${target}`,
  );
}
