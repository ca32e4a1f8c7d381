// Import this lazily: it brings a library.
import { FILE_HEADERS_ONLY, formatPatch, structuredPatch } from "diff";

const PATIENCE_MS = 100;

/** A unified diff. A side that is undefined is a file that does not exist. */
export function unifiedDiff(path: string, before: string | undefined, after: string | undefined): string {
  const from = before === undefined ? "/dev/null" : `a/${path}`;
  const to = after === undefined ? "/dev/null" : `b/${path}`;
  const none = undefined;
  const patch = structuredPatch(from, to, before ?? "", after ?? "", none, none, { context: 3, timeout: PATIENCE_MS });
  if (patch) return formatPatch(patch, FILE_HEADERS_ONLY);

  // Finding the shortest diff of a rewrite takes quadratic time, and says little more than this.
  const [removed, added] = [marked("-", before), marked("+", after)];
  const range = ({ count }: { count: number }) => `${Math.min(count, 1)},${count}`;
  return `--- ${from}\n+++ ${to}\n@@ -${range(removed)} +${range(added)} @@\n${removed.text}${added.text}`;
}

function marked(sign: string, text = ""): { text: string; count: number } {
  const lines = text.match(/[^\n]*\n|[^\n]+/g) ?? [];
  const ending = !text || text.endsWith("\n") ? "" : "\n\\ No newline at end of file\n";
  return { text: lines.map((line) => sign + line).join("") + ending, count: lines.length };
}
