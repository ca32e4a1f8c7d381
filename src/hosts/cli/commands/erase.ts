import type { Command } from "commander";
import { agentFrom, withFolderFlag } from "../flags.ts";
import { print } from "../output.ts";

export default function (command: Command): void {
  withFolderFlag(command)
    .description("remove events' bodies and their stored copies for good, and record that")
    .argument("<session>", "named in full or by its start, since this cannot be undone")
    .argument("<events...>", "numbers as in sworn show, ranges such as 4-9, or labels")
    .option("--reason <text>", "kept in the record")
    .option("--dry-run", "only say what would go")
    .action(async (wanted: string, events: string[], flags: { cd?: string; reason?: string; dryRun?: boolean }) => {
      const { erase } = await import("../../audit/erase.ts");
      const { splitChoices } = await import("../../audit/choose.ts");
      const agent = await agentFrom({ cd: flags.cd });
      const { id } = await agent.read(wanted);
      let any = false;
      await agent.withSeams(async (seams) => {
        for await (const line of erase(agent, seams.use("store"), id, { ...flags, choices: splitChoices(events) })) {
          any = true;
          print(line);
        }
      });
      if (!any) print("That is already erased.");
      else if (!flags.dryRun) print("Exports, backups and the model's provider keep what they already have.");
    });
}
