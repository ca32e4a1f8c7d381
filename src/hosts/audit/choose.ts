// Which bodies a user means, and where forks hold copies of them.
import { SwornError } from "../../core/errors.ts";
import type { Entry } from "../../core/events.ts";
import { holdsContent } from "../../verify/hollow.ts";
import { copiedEvents, parentOf } from "../../verify/links.ts";
import type { Sound } from "./stored.ts";

export const splitChoices = (values: readonly string[]): string[] =>
  values
    .flatMap((value) => value.split(","))
    .map((choice) => choice.trim())
    .filter(Boolean);

const RANGE = /^(\d+)(?:-(\d+))?$/;

/** These say nothing of what their branch has seen, and a verifier needs them. */
const BOOKKEEPING = /^(setup$|end$|(labels|workspace|fork)\.)/;

/** An event has the labels of its branch even where its header does not, as when a message attaches a labelled file. */
export function labelled(events: readonly Entry[], choices: readonly string[]): number[] {
  const isChosen = (label: string) => !RANGE.test(label) && choices.includes(label);
  const holding = new Set<number | null>();
  for (const { seq, parent, labels } of events) if (holding.has(parent) || labels.some(isChosen)) holding.add(seq);
  return events
    .filter((entry) => holding.has(entry.seq) && holdsContent(entry) && !BOOKKEEPING.test(entry.kind))
    .map(({ seq }) => seq);
}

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

/** The events chosen in each session of a family, and their copies in its forks and parents. */
export async function withCopies(
  family: readonly Sound[],
  chosenIn: (session: Sound) => number[] | Promise<number[]>,
): Promise<Map<Sound, Set<number>>> {
  const chosen = new Map<Sound, Set<number>>();
  for (const session of family) chosen.set(session, new Set(await chosenIn(session)));
  const links = family.flatMap((fork) => {
    const parent = family.find(({ id }) => id === parentOf(fork)?.session);
    const pair = [fork, parent].flatMap((member) => (member && chosen.get(member)) ?? []);
    return parent
      ? copiedEvents(fork)
          .filter(holdsContent)
          .map(({ seq }) => ({ seq, pair }))
      : [];
  });
  for (let grew = true; grew; ) {
    const uneven = links.filter(({ seq, pair }) => pair[0]?.has(seq) !== pair[1]?.has(seq));
    for (const { seq, pair } of uneven) for (const events of pair) events.add(seq);
    grew = uneven.length > 0;
  }
  return chosen;
}
