import type { Command } from "commander";
import { agentFrom, withFolderFlag } from "../flags.ts";
import { print, printJson, warn } from "../output.ts";

export default function (command: Command): void {
  withFolderFlag(command)
    .description("bring in a pi or dsh session, marked as unproven")
    .argument("<file>", "from ~/.pi/agent/sessions or ~/.dsh/sessions")
    .option("--json", "the outcome as JSON")
    .action(async (file: string, flags: { cd?: string; json?: boolean }) => {
      const { importSession } = await import("../../../sdk/import/index.ts");
      const imported = await importSession(await agentFrom(flags), file);
      if (flags.json) return printJson(imported);
      const { session, harness, entries, cut } = imported;
      print(session);
      if (cut) warn("The file ends in half an entry, which was left out.");
      warn(`Imported ${entries} entries from ${harness}, as unproven history. To go on: sworn --session ${session}`);
    });
}
