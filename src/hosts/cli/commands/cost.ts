import { type Command, InvalidArgumentError, Option } from "commander";
import { formatCost, type Spend, totalsBy } from "../../../plugin/costs.ts";
import { oneLine } from "../../../plugin/index.ts";
import { listCharges } from "../../../sdk/search.ts";
import { agentFrom, withFolderFlag } from "../flags.ts";
import { printJson, printTable, warn } from "../output.ts";

type Flags = { cd?: string; all?: boolean; by: "session" | "day" | "model"; since?: number; json?: boolean };

const dayOf = (time: number): string => {
  const local = new Date(time - new Date(time).getTimezoneOffset() * 60_000);
  return local.toISOString().slice(0, 10);
};

function startOfDay(text: string): number {
  const time = Date.parse(`${text}T00:00`);
  if (!Number.isNaN(time) && dayOf(time) === text) return time;
  throw new InvalidArgumentError("Give a date as YYYY-MM-DD.");
}

export default function (command: Command): void {
  withFolderFlag(command)
    .description("add up what this folder's sessions cost")
    .addOption(new Option("--by <group>", "one row for each").choices(["session", "day", "model"]).default("session"))
    .option("--all", "of every folder")
    .option("--since <date>", "from this day on, in local time", startOfDay)
    .option("--json", "one row a line, with money in pico-dollars")
    .action(async (flags: Flags) => {
      const { by } = flags;
      const { charges, damaged } = await listCharges(await agentFrom(flags), flags);
      charges.sort((a, b) => a.time - b.time);
      const totals = [...totalsBy(charges, (charge) => (by === "day" ? dayOf(charge.time) : charge[by]))];
      if (flags.json) for (const [key, spend] of totals) printJson({ [by]: key, ...spend });
      else if (!totals.length) warn(`No model was called${flags.all ? "." : " in this folder. Try --all."}`);
      else {
        const rows = [...totals, ...totalsBy(charges, () => "total")].map(row);
        printTable([[by, "calls", "tokens in", "cached", "tokens out", "cost"], ...rows]);
      }
      if (!damaged.length) return;
      warn(`Left out, because they are damaged: ${damaged.join(", ")}. See sworn verify.`);
      process.exitCode = 1;
    });
}

const row = ([key, spend]: [string, Spend]): string[] => [
  oneLine(key),
  ...[spend.calls, spend.input, spend.cached, spend.output].map(String),
  formatCost(spend),
];
