import { type Command, InvalidArgumentError } from "commander";
import type { BatchFlags } from "../../batch/main.ts";
import { withFleetFlags } from "../../worker/flags.ts";
import { count } from "../flags.ts";

function seconds(text: string): number {
  if (count(text) >= 3) return count(text);
  throw new InvalidArgumentError("Give at least 3 seconds.");
}

export default function (command: Command): void {
  withFleetFlags(command)
    .description("run a file of tasks, here or on many machines; run it again to go on")
    .argument("<file>", "one JSON object a line: id, prompt, and cwd or repo and revision")
    .option("-o, --out <dir>", "for the results, patches, bundles and report; FILE.out by default")
    .option("--rate <n>", "the most model calls a minute, for the whole batch", count)
    .option("--ask", "with --temporal, questions wait for a signal instead of being refused")
    .option("--heartbeat <seconds>", "with --temporal, when a silent worker is given up; 30 by default", seconds)
    .action(async (file: string, flags: BatchFlags) => (await import("../../batch/main.ts")).runBatch(file, flags));
  const budget = command.options.find(({ long }) => long === "--budget");
  if (budget) budget.description = "the most that the whole batch may cost, over all its runs";
}
