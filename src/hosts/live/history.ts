// /tree: the history as a list to choose from, and the move to a place in it.
import {
  type Entry,
  isKind,
  lineage,
  MAIN,
  oneLine,
  type Session,
  type State,
  SwornError,
  textOf,
} from "../../plugin/index.ts";
import { typedPart } from "../view/blocks.ts";
import { ENDINGS, plural } from "../view/format.ts";
import type { Choice, Outcome } from "../view/live.ts";

interface Place {
  seq: number;
  label: string;
  children: Place[];
}

/** The user's words, if this event gave some to the model. */
function wordsOf(state: State, entry: Entry | undefined): string | undefined {
  const messages = isKind(entry, "admit") ? entry.body.messages.map((seq) => state.events[seq]) : [];
  const texts = messages.flatMap((message) =>
    isKind(message, "message") && !message.body.from ? message.body.text : [],
  );
  return texts.length ? texts.join("\n\n") : undefined;
}

const firstLine = (markdown: string) => (/\S.*/.exec(markdown)?.[0] ?? "").replace(/^#+ |\*\*|`/g, "");

/** Each message of the user and each end of a turn. A line is indented where the history divides. */
function treeChoices(state: State): Choice[] {
  const root: Place = { seq: -1, label: "", children: [] };
  const nearest = new Map<number | null, Place>();
  let reply = "";
  for (const entry of state.events) {
    if (entry.lane !== MAIN) continue;
    if (entry.kind === "admit") reply = "";
    if (isKind(entry, "reply")) reply = firstLine(textOf(entry.body.parts));
    const words = wordsOf(state, entry);
    const ending = isKind(entry, "end") && ((entry.body.reason === "done" && reply) || ENDINGS[entry.body.reason]);
    const label =
      words === undefined ? ending && `  ↳ ${oneLine(ending, 200)}` : `You: ${oneLine(typedPart(words).typed, 200)}`;
    const above = nearest.get(entry.parent) ?? root;
    const place = label ? { seq: entry.seq, label, children: [] } : above;
    if (label) above.children.push(place);
    nearest.set(entry.seq, place);
  }
  const here = nearest.get(state.lanes.get(MAIN)?.leaf ?? null);
  const choices: Choice[] = [];
  const stack = [{ place: root, depth: 0 }];
  for (let top = stack.pop(); top; top = stack.pop()) {
    const { place, depth } = top;
    if (place !== root)
      choices.push({ label: place.label, line: `/tree ${place.seq}`, depth, current: place === here });
    // The newest branch carries the line on, and those that were left stand to its side.
    for (const [age, child] of place.children.toReversed().entries())
      stack.push({ place: child, depth: depth + (age ? 1 : 0) });
  }
  return choices;
}

export function pickPlace(state: State): Outcome {
  const choices = treeChoices(state);
  return choices.length
    ? { type: "pick", title: "History", choices }
    : { type: "text", text: "There is no history yet." };
}

/** How many turns between here and there changed files. */
function turnsWithChanges(state: State, seq: number): number {
  const here = new Set(lineage(state, state.lanes.get(MAIN)?.leaf ?? null));
  const there = new Set(lineage(state, seq));
  const summaries = state.byKind["check.summary"] ?? [];
  return summaries.filter((summary) => summary.body.files > 0 && here.has(summary) !== there.has(summary)).length;
}

export async function tree(args: string, session: Session): Promise<Outcome | undefined> {
  const { state } = session;
  if (!args) return pickPlace(state);
  const [, number, files] = /^(\d+)(?:\s+(restore|keep))?$/.exec(args) ?? [];
  if (!number) return undefined;
  const entry = state.events[Number(number)];
  if (entry?.lane !== MAIN)
    throw new SwornError("usage", `"${args}" is no place in the history. Choose one with /tree.`);
  // To go back to a message is to go to just before it, with its words ready to be changed.
  const words = wordsOf(state, entry);
  const target = words === undefined ? entry.seq : (entry.parent ?? 0);
  const changes = session.find("changes");
  const turns = changes && !files && !session.main.busy ? turnsWithChanges(state, target) : 0;
  if (turns) {
    const choices = [
      { label: "Put the files back too", detail: "as they were at that point", line: `/tree ${number} restore` },
      { label: "Keep the files as they are", detail: "only the conversation moves", line: `/tree ${number} keep` },
    ];
    return { type: "pick", title: `Files changed in ${plural(turns, "turn")} between here and there`, choices };
  }
  await session.main.branch(target);
  if (files === "restore" && changes) session.notice((await changes.rewind(target)).text);
  await session.commit();
  return words === undefined ? { type: "done" } : { type: "edit", text: words };
}
