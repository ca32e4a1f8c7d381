import { oneLine } from "../../core/text.ts";
import type { CommandInfo } from "../view/live.ts";
import type { Keys } from "./keys.ts";

const COLUMN = 24;

const PREFIXES: [string, string][] = [
  ["@path", "Attach a file or an image"],
  ["!command", "Run a command, and tell the model its output"],
  ["!!command", "Run a command, and tell the model nothing"],
];

const column = (name: string) => (name.length > COLUMN ? `${name}\n  ${" ".repeat(COLUMN)}` : name.padEnd(COLUMN));

export function helpText(commands: CommandInfo[], keys: Keys): string {
  const table = (title: string, rows: [string, string][]) =>
    [title, ...rows.map(([name, does]) => `  ${column(oneLine(name))}  ${oneLine(does)}`)].join("\n");
  const rows = commands.map(({ name, usage = "", description }): [string, string] => [
    `/${name} ${usage}`,
    description,
  ]);
  return [table("Commands", rows), table("In a message", PREFIXES), table("Keys", keys.help())].join("\n\n");
}
