import type { Command } from "commander";
import { act } from "../../../plugins/versions/actions.ts";
import { ownDisk } from "../../../plugins/versions/disk.ts";
import { History } from "../../../plugins/versions/history.ts";
import { agentFrom, withFolderFlag } from "../flags.ts";
import { print } from "../output.ts";

export default function (command: Command): void {
  withFolderFlag(command)
    .description("list, compare or roll back the agent's changes to skills, prompts and memory")
    .argument("[action...]", "diff N, rollback N or approve N")
    .action(async (words: string[], flags: { cd?: string }) => {
      const { paths, cwd } = await agentFrom(flags);
      print((await act(words, new History(paths, cwd), ownDisk)).text);
    });
}
