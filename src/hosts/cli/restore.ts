// What `sworn undo` and `sworn redo` share.
import type { Command } from "commander";
import type {} from "../../plugin/changes.ts";
import { SwornError } from "../../plugin/index.ts";
import { agentFrom, withFolderFlag } from "./flags.ts";
import { print, warn } from "./output.ts";

export function restoreCommand(command: Command, action: "undo" | "redo"): Command {
  return withFolderFlag(command)
    .argument("[session]", "this folder's latest by default")
    .action(async (id: string | undefined, flags: { cd?: string }) => {
      const session = await (await agentFrom(flags)).open(id);
      try {
        const changes = session.find("changes");
        if (!changes)
          throw new SwornError("settings", `There is no ${action}: the settings leave out the changes plugin.`);
        const { turns, kept, text } = await changes[action]();
        print(text);
        if (!turns.length && !id)
          warn(`That is this folder's latest session. For another, see sworn sessions, then: sworn ${action} SESSION`);
        if (!turns.length || kept.length) process.exitCode = 1;
      } finally {
        await session.close();
      }
    });
}
