// /tree: the history as a list to choose from, and the move to a place in it.
import { counted } from "../../core/text.ts";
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
import { outline } from "../../plugin/tree.ts";
import { typedPart } from "../view/blocks.ts";
import { ENDINGS } from "../view/format.ts";
import type { Outcome } from "../view/live.ts";

/** The user's words, if this event gave some to the model. */
function wordsOf(state: State, entry: Entry | undefined): string | undefined {
  const messages = isKind(entry, "admit") ? entry.body.messages.map((seq) => state.events[seq]) : [];
  const texts = messages.flatMap((message) =>
    isKind(message, "message") && !message.body.from ? message.body.text : [],
  );
  return texts.length ? texts.join("\n\n") : undefined;
}

const firstLine = (markdown: string) => (/\S.*/.exec(markdown)?.[0] ?? "").replace(/^#+ |\*\*|`/g, "");

const branchOf = (state: State) => new Set(lineage(state, state.lanes.get(MAIN)?.leaf ?? null));

/** Each message of the user and each end of a turn. */
export function pickPlace(state: State): Outcome {
  let reply = "";
  function describe(entry: Entry) {
    if (entry.lane !== MAIN) return undefined;
    if (entry.kind === "admit") reply = "";
    if (isKind(entry, "reply")) reply = firstLine(textOf(entry.body.parts));
    const words = wordsOf(state, entry);
    if (words !== undefined) return { entry, label: `You: ${oneLine(typedPart(words).typed, 200)}` };
    if (!isKind(entry, "end")) return undefined;
    return {
      entry,
      label: `  ↳ ${oneLine((entry.body.reason === "done" && reply) || ENDINGS[entry.body.reason], 200)}`,
    };
  }
  // The newest branch carries the line on, and those that were left stand to its side.
  const places = outline(state.events, describe, (branch, branches) => branch < branches - 1);
  if (!places.length) return { type: "text", text: "There is no history yet." };
  const branch = branchOf(state);
  const here = places.findLast(({ entry }) => branch.has(entry))?.seq;
  const choices = places.map(({ seq, label, depth }) => ({
    label,
    line: `/tree ${seq}`,
    depth,
    current: seq === here,
  }));
  return { type: "pick", title: "History", choices };
}

/** How many turns between here and there changed files. */
function turnsWithChanges(state: State, seq: number): number {
  const [here, there] = [branchOf(state), new Set(lineage(state, seq))];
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
    return { type: "pick", title: `Files changed in ${counted(turns, "turn")} between here and there`, choices };
  }
  await session.main.branch(target);
  if (files === "restore" && changes) session.notice((await changes.rewind(target)).text);
  await session.commit();
  return words === undefined ? { type: "done" } : { type: "edit", text: words };
}
