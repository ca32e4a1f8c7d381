import type { Command } from "commander";
import { changeEvents, diffOf } from "../../../plugin/changes.ts";
import { agentFrom, withFolderFlag } from "../flags.ts";
import { print, warn } from "../output.ts";
import { recordedSession } from "../recorded.ts";

export default function (command: Command): void {
  withFolderFlag(command)
    .description("print the file changes of the last turn as a patch")
    .argument("[session]", "this folder's latest by default")
    .option("--all", "of the whole session")
    .action(async (id: string | undefined, flags: { cd?: string; all?: boolean }) => {
      const { events, readBlob } = await recordedSession(await agentFrom(flags), id);
      const patch = await diffOf(changeEvents(events), readBlob, flags.all);
      if (!patch) warn("No files have changed.");
      else if (process.stdout.isTTY) print(patch.slice(0, -1));
      // A patch that is to be applied needs its exact bytes, carriage returns included.
      else await new Promise((resolve) => process.stdout.on("error", resolve).write(patch, resolve));
    });
}
