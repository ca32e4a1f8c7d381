// Import this lazily: it brings a library.
import { FILE_HEADERS_ONLY, formatPatch, structuredPatch } from "diff";

/** Lines removed plus lines added. */
const MAX_CHANGED = 3000;
/** When one side has fewer lines than this, the search is quick however many the other has. */
const FEW = 100;
/** Among a million repeated lines, even a few changes are slow to find. */
const PATIENCE_MS = 5000;
const CONTEXT = 3;

/** A unified diff. A side that is undefined is a file that does not exist. */
export function unifiedDiff(path: string, before: string | undefined, after: string | undefined): string {
  const from = before === undefined ? "/dev/null" : `a/${path}`;
  const to = after === undefined ? "/dev/null" : `b/${path}`;
  const patch = patchOf(from, to, before ?? "", after ?? "");
  if (patch) return formatPatch(patch, FILE_HEADERS_ONLY);

  // Finding the shortest diff of a rewrite takes quadratic time, and says little more than this.
  const [removed, added] = [marked("-", before), marked("+", after)];
  const range = ({ count }: { count: number }) => `${Math.min(count, 1)},${count}`;
  return `--- ${from}\n+++ ${to}\n@@ -${range(removed)} +${range(added)} @@\n${removed.text}${added.text}`;
}

/** The library's time grows with the lines that it is given, so those that both texts start and end with are cut off. */
function patchOf(from: string, to: string, before: string, after: string) {
  const [old, fresh] = [before.split("\n"), after.split("\n")];
  const most = Math.min(old.length, fresh.length) - 1;
  let [head, tail] = [0, 0];
  while (head < most && old[head] === fresh[head]) head++;
  while (head + tail < most && old.at(-1 - tail) === fresh.at(-1 - tail)) tail++;
  const skipped = Math.max(0, head - CONTEXT);
  const without = (cut: number) => {
    const middle = (lines: string[]) => lines.slice(skipped, lines.length - cut).join("\n") + (cut ? "\n" : "");
    const maxEditLength = most - skipped - cut < FEW ? Infinity : MAX_CHANGED;
    const options = { context: CONTEXT, maxEditLength, timeout: PATIENCE_MS };
    return structuredPatch(from, to, middle(old), middle(fresh), undefined, undefined, options);
  };
  let patch = without(Math.max(0, tail - CONTEXT - 1));
  // Among repeated lines a change can slide up to the cut, where it would lack the lines after it.
  const ending = patch?.hunks.at(-1)?.lines.slice(-CONTEXT);
  if (tail > CONTEXT + 1 && ending?.some((line) => line[0] !== " ")) patch = without(0);
  for (const hunk of patch?.hunks ?? []) {
    hunk.oldStart += skipped;
    hunk.newStart += skipped;
  }
  return patch;
}

function marked(sign: string, text = ""): { text: string; count: number } {
  const lines = text.match(/[^\n]*\n|[^\n]+/g) ?? [];
  const ending = !text || text.endsWith("\n") ? "" : "\n\\ No newline at end of file\n";
  return { text: lines.map((line) => sign + line).join("") + ending, count: lines.length };
}
