import type { Command } from "commander";
import { counted } from "../../../core/text.ts";
import { oneLine } from "../../../plugin/index.ts";
import { listSessions } from "../../../sdk/sessions.ts";
import { agentFrom, count, withFolderFlag } from "../flags.ts";
import { printJson, printTable, warn } from "../output.ts";

type Flags = { cd?: string; all?: boolean; search?: string; limit: number; json?: boolean };

const when = (time: number) => new Date(time).toLocaleString("sv").slice(0, 16);

export default function (command: Command): void {
  withFolderFlag(command)
    .description("list this folder's sessions, newest first")
    .option("--all", "of every folder")
    .option("--search <words>", "only those with a name, message, reply or result that holds every word")
    .option("-n, --limit <n>", "how many", count, 20)
    .option("--json", "one a line")
    .action(async (flags: Flags) => {
      if (flags.search?.trim()) return search(flags.search, flags);
      const sessions = await listSessions(await agentFrom(flags), flags);
      if (flags.json) return sessions.forEach(printJson);
      if (!sessions.length)
        return warn(flags.all ? "There are no sessions yet." : "This folder has no sessions. Try --all.");
      printTable(
        sessions.map(({ id, modified, turns, cwd = "", title }) => [
          id,
          when(modified),
          counted(turns, "turn"),
          ...(flags.all ? [oneLine(cwd)] : []),
          oneLine(title, 70),
        ]),
      );
    });
}

async function search(query: string, flags: Flags): Promise<void> {
  const { searchSessions } = await import("../../../sdk/search.ts");
  const { found, damaged } = await searchSessions(await agentFrom(flags), query, flags);
  if (damaged.length) warn(`Not searched, because they are damaged: ${damaged.join(", ")}. See sworn verify.`);
  if (flags.json) return found.forEach(printJson);
  if (!found.length) return warn(`No session matches.${flags.all ? "" : " Try --all."}`);
  printTable(found.map(({ id, modified, event, line }) => [id, when(modified), `event ${event}`, oneLine(line, 100)]));
}
