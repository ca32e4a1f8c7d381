import type { Command } from "commander";
import { agentFrom, withFolderFlag } from "../flags.ts";
import { print } from "../output.ts";

export default function (command: Command): void {
  withFolderFlag(command)
    .description("commit a session's file changes, and nothing else, with a trailer that names its record")
    .argument("[session]", "this folder's latest by default")
    .option("-m, --message <text>", "the first line of the task by default")
    .action(async (id: string | undefined, flags: { cd?: string; message?: string }) => {
      const { commitSession } = await import("../../audit/commit.ts");
      print(await commitSession(await agentFrom(flags), id, flags.message));
    });
}
