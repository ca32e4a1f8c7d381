// A unified diff as numbered rows.

export interface DiffRow {
  /** A `gap` stands between two hunks. A `note` is any other line, such as a change of mode. */
  kind: "add" | "del" | "same" | "gap" | "file" | "note";
  text: string;
  old?: number;
  now?: number;
}

const KINDS: Record<string, DiffRow["kind"]> = { "+": "add", "-": "del", " ": "same" };

export function diffRows(diff: string): DiffRow[] {
  const rows: DiffRow[] = [];
  // The counts in a hunk's header tell a removed line that starts with dashes from a file's header.
  let [old, now, oldLeft, nowLeft, hunks] = [0, 0, 0, 0, 0];
  for (const line of diff.replace(/\r?\n$/, "").split(/\r?\n/)) {
    const hunk = /^@@ -(\d+)(?:,(\d+))? \+(\d+)(?:,(\d+))? @@/.exec(line);
    const kind = oldLeft > 0 || nowLeft > 0 ? KINDS[line[0] ?? " "] : undefined;
    if (hunk) {
      [old = 0, oldLeft = 1, now = 0, nowLeft = 1] = hunk.slice(1).map((count) => Number(count ?? 1));
      if (hunks++) rows.push({ kind: "gap", text: "⋯" });
    } else if (kind) {
      rows.push({
        kind,
        text: line.slice(1),
        old: kind === "add" ? undefined : old++,
        now: kind === "del" ? undefined : now++,
      });
      if (kind !== "add") oldLeft--;
      if (kind !== "del") nowLeft--;
    } else if (line.startsWith("diff --git ")) {
      rows.push({ kind: "file", text: line.replace(/^.* "?b\//, "").replace(/"$/, "") });
      hunks = 0;
    } else if (!/^(--- |\+\+\+ |$)/.test(line)) rows.push({ kind: "note", text: line });
  }
  return rows;
}

export const countOf = (rows: DiffRow[], kind: DiffRow["kind"]): number =>
  rows.filter((row) => row.kind === kind).length;
