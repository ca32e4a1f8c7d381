// All that a command prints. Text from models, tools and records reaches the terminal only as text.
import { printable } from "../../core/text.ts";

const used = new Set<NodeJS.WriteStream>();

function write(stream: NodeJS.WriteStream, text: string): void {
  // A reader that has gone, as `head` does, is no reason to stop the work.
  if (!used.has(stream)) used.add(stream.on("error", () => {}));
  stream.write(text);
}

export const print = (text: string): void => write(process.stdout, `${printable(text)}\n`);
export const warn = (text: string): void => write(process.stderr, `${printable(text)}\n`);
/** Progress, with no newline added. */
export const show = (text: string): void => write(process.stderr, printable(text));

/** One line, with every character that a terminal or a line reader might act on escaped. */
export function printJson(value: unknown): void {
  const text = JSON.stringify(value, (_, field) => (typeof field === "bigint" ? String(field) : field));
  const escaped = (mark: string) => `\\u${mark.charCodeAt(0).toString(16).padStart(4, "0")}`;
  write(process.stdout, `${text.replace(/[\x7f-\x9f\u2028-\u202e\u2066-\u2069]/g, escaped)}\n`);
}

export function printTable(rows: string[][]): void {
  const widths = rows[0]?.map((_, column) => rows.reduce((most, row) => Math.max(most, row[column]?.length ?? 0), 0));
  for (const row of rows)
    print(
      row
        .map((cell, column) => cell.padEnd(widths?.[column] ?? 0))
        .join("  ")
        .trimEnd(),
    );
}

export const flush = (): Promise<unknown> =>
  Promise.all([...used].map((stream) => new Promise((resolve) => stream.write("", resolve))));
