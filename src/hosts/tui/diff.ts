// A unified diff as rows with line numbers.
import { bold, dim, exposed, green, plain, red } from "./style.ts";

export interface DiffRows {
  /** The gutter, and the text beside it. */
  rows: [string, string][];
  added: number;
  removed: number;
}

export function diffRows(diff: string): DiffRows {
  const found: DiffRows = { rows: [], added: 0, removed: 0 };
  // The counts in a hunk's header tell a removed line that starts with dashes from a file's header.
  let [before, after, beforeLeft, afterLeft, hunks] = [0, 0, 0, 0, 0];
  for (const line of diff.trimEnd().split(/\r?\n/)) {
    const hunk = /^@@ -(\d+)(?:,(\d+))? \+(\d+)(?:,(\d+))? @@/.exec(line);
    const sign = line[0] ?? " ";
    if (hunk) {
      [before = 0, beforeLeft = 1, after = 0, afterLeft = 1] = hunk.slice(1).map((count) => Number(count ?? 1));
      if (hunks++) found.rows.push([dim("   ⋮   "), ""]);
    } else if ((beforeLeft > 0 || afterLeft > 0) && "+- ".includes(sign)) {
      const style = sign === "+" ? green : sign === "-" ? red : undefined;
      const number = String(sign === "-" ? before : after).padStart(4);
      found.rows.push([`${dim(number)} ${(style ?? plain)(sign)} `, (style ?? dim)(exposed(line.slice(1)))]);
      if (sign !== "+") [before, beforeLeft] = [before + 1, beforeLeft - 1];
      if (sign !== "-") [after, afterLeft] = [after + 1, afterLeft - 1];
      if (sign === "+") found.added++;
      if (sign === "-") found.removed++;
    } else if (line.startsWith("diff --git ")) {
      if (found.rows.length) found.rows.push(["", ""]);
      found.rows.push(["", bold(exposed(line.replace(/^.* "?b\//, "").replace(/"$/, "")))]);
      hunks = 0;
    } else if (!/^(---|\+\+\+) /.test(line)) found.rows.push(["", dim(exposed(line))]);
  }
  return found;
}
