// The cheapest layer of all: a file that the model can already see is not sent again, and no cache is broken.
import { type Item, isKind, type Lane, type ToolOutput } from "../../plugin/index.ts";

/** A context's results by their source, as far as it has been read. A rewrite makes a new array, which starts afresh. */
const indexes = new WeakMap<Item[], { read: number; results: Map<string, Item & { type: "result" }> }>();

const keyOf = ({ asOf }: ToolOutput, text: string) => `${asOf?.[0]?.source}:${text.length}`;

export const pointer = (seq: number) => `recall {"event":${seq}}`;

export function unlessRepeated(output: ToolOutput, lane: Lane): ToolOutput | undefined {
  const { context } = lane.state;
  const index = indexes.get(context) ?? { read: 0, results: new Map() };
  indexes.set(context, index);
  for (const item of context.slice(index.read)) {
    const event = lane.session.state.events[item.seq];
    if (item.type === "result" && isKind(event, "result")) index.results.set(keyOf(event.body, item.text), item);
  }
  index.read = context.length;
  const earlier = index.results.get(keyOf(output, output.text));
  if (earlier?.text !== output.text) return;
  return { ...output, text: `[Unchanged since you read it above. To see it again: ${pointer(earlier.seq)}]` };
}
