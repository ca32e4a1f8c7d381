import type { Command } from "commander";
import { oneLine } from "../../../plugin/index.ts";
import { listSessions } from "../../../sdk/sessions.ts";
import { agentFrom, count, withFolderFlag } from "../flags.ts";
import { printJson, printTable, warn } from "../output.ts";

export default function (command: Command): void {
  withFolderFlag(command)
    .description("list this folder's sessions, newest first")
    .option("--all", "of every folder")
    .option("-n, --limit <n>", "how many", count, 20)
    .option("--json", "one a line")
    .action(async (flags: { cd?: string; all?: boolean; limit: number; json?: boolean }) => {
      const sessions = await listSessions(await agentFrom(flags), flags);
      if (flags.json) return sessions.forEach(printJson);
      if (!sessions.length)
        return warn(flags.all ? "There are no sessions yet." : "This folder has no sessions. Try --all.");
      printTable(
        sessions.map(({ id, modified, turns, cwd = "", title }) => [
          id,
          new Date(modified).toLocaleString("sv").slice(0, 16),
          `${turns} turn${turns === 1 ? "" : "s"}`,
          ...(flags.all ? [oneLine(cwd)] : []),
          oneLine(title, 70),
        ]),
      );
    });
}
