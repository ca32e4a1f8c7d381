import { oneLine } from "../../core/text.ts";
import { type HelpRow, helpRow, PREFIXES } from "../view/input.ts";
import type { CommandInfo } from "../view/live.ts";
import type { Keys } from "./keys.ts";

const COLUMN = 24;

const column = (name: string) => (name.length > COLUMN ? `${name}\n  ${" ".repeat(COLUMN)}` : name.padEnd(COLUMN));

export function helpText(commands: CommandInfo[], keys: Keys): string {
  const table = (title: string, rows: HelpRow[]) =>
    [title, ...rows.map(([name, does]) => `  ${column(oneLine(name))}  ${oneLine(does)}`)].join("\n");
  return [table("Commands", commands.map(helpRow)), table("In a message", PREFIXES), table("Keys", keys.help())].join(
    "\n\n",
  );
}
