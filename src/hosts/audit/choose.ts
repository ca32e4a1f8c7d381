// Which bodies a user means, and where forks hold copies of them.
import { SwornError } from "../../core/errors.ts";
import type { Entry } from "../../core/events.ts";
import { emptyState, lineage } from "../../core/state.ts";
import { holdsContent } from "../../verify/hollow.ts";
import { parentOf } from "../../verify/links.ts";
import type { Sound } from "./stored.ts";

export const splitChoices = (values: readonly string[]): string[] =>
  values
    .flatMap((value) => value.split(","))
    .map((choice) => choice.trim())
    .filter(Boolean);

const RANGE = /^(\d+)(?:-(\d+))?$/;

export const labelled = (events: readonly Entry[], choices: readonly string[]): number[] =>
  events
    .filter(
      (entry) => holdsContent(entry) && entry.labels.some((label) => !RANGE.test(label) && choices.includes(label)),
    )
    .map(({ seq }) => seq);

/** A choice is an event's number, a range such as `4-9`, or a label. One that matches nothing is an error. */
export function choose(events: readonly Entry[], choices: readonly string[]): number[] {
  return choices.flatMap((choice) => {
    const [, from, to = from] = RANGE.exec(choice) ?? [];
    if (from === undefined) {
      if (events.some(({ labels }) => labels.includes(choice))) return labelled(events, [choice]);
      throw new SwornError("usage", `No event has the label "${choice}". Give an event's number, a range or a label.`);
    }
    if (!events[Number(to)]) {
      throw new SwornError("usage", `There is no event ${to}: the record has events 0 to ${events.length - 1}.`);
    }
    const range = events.slice(Number(from), Number(to) + 1);
    const found = range.filter(holdsContent);
    if (found.length || range.some(({ body }) => !body)) return found.map(({ seq }) => seq);
    const kinds = [...new Set(range.map(({ kind }) => kind))].join(", ") || "an empty range";
    throw new SwornError(
      "usage",
      `${choice} (${kinds}) holds nothing that can be left out. Find the event with sworn show.`,
    );
  });
}

/** A fork may number calls and name blobs afresh. */
const likeness = ({ kind, body }: Entry) =>
  kind + JSON.stringify(body, (key, value) => (key === "call" || key === "blob" ? undefined : value));

/** Pairs each event on the branch that was forked with its copy: the nth of its likeness with the nth in the fork. */
function copies(parent: Sound, leaf: number, fork: Sound): [original: number, copy: number][] {
  const alike = new Map<string, number[]>();
  for (const entry of fork.events.filter(holdsContent).reverse()) {
    const key = likeness(entry);
    if (!alike.get(key)?.push(entry.seq)) alike.set(key, [entry.seq]);
  }
  return lineage({ ...emptyState(), events: parent.events }, leaf)
    .filter(holdsContent)
    .flatMap((entry) => {
      const copy = alike.get(likeness(entry))?.pop();
      return copy === undefined ? [] : [[entry.seq, copy]];
    });
}

/** The events chosen in each session of a family, and their copies in its forks and parents. */
export async function withCopies(
  family: readonly Sound[],
  chosenIn: (session: Sound) => number[] | Promise<number[]>,
): Promise<Map<Sound, Set<number>>> {
  const chosen = new Map<Sound, Set<number>>();
  for (const session of family) chosen.set(session, new Set(await chosenIn(session)));
  const links = family.flatMap((fork) => {
    const link = parentOf(fork);
    const parent = family.find(({ id }) => id === link?.session);
    if (!link || !parent) return [];
    const [inParent, inFork] = [chosen.get(parent), chosen.get(fork)] as [Set<number>, Set<number>];
    return copies(parent, link.event, fork).map(([original, copy]) => ({ inParent, original, inFork, copy }));
  });
  for (let grew = true; grew; ) {
    grew = false;
    for (const { inParent, original, inFork, copy } of links) {
      if (inParent.has(original) === inFork.has(copy)) continue;
      inParent.add(original);
      inFork.add(copy);
      grew = true;
    }
  }
  return chosen;
}
