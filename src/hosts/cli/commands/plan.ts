import type { Command } from "commander";
import { isPlanning } from "../../../plugin/changes.ts";
import { SwornError } from "../../../plugin/index.ts";
import { agentFrom, withFolderFlag } from "../flags.ts";
import { print } from "../output.ts";

export default function (command: Command): void {
  withFolderFlag(command)
    .description("print the plan that waits for approval, or approve it")
    .argument("[session]", "this folder's latest by default")
    .option("--approve", "end plan mode")
    .action(async (id: string | undefined, flags: { cd?: string; approve?: boolean }) => {
      const session = await (await agentFrom(flags)).open(id);
      try {
        if (!isPlanning(session.state)) throw new SwornError("usage", `Session ${session.id} is not in plan mode.`);
        if (!flags.approve) return print(session.main.state.ended?.text || "There is no plan yet.");
        await session.command("/plan off");
        print(`Approved. To go on: sworn run --session ${session.id} "Carry out the plan"`);
      } finally {
        await session.close();
      }
    });
}
