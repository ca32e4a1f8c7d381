import { existsSync, utimesSync } from "node:fs";
import type { Command } from "commander";
import { messageOf, type Store, SwornError } from "../../../plugin/index.ts";
import { blobsIn, isOutput, prunedIn } from "../../../proof/blobs.ts";
import { readEvents } from "../../../proof/record.ts";
import type { Agent } from "../../../sdk/agent.ts";
import { agentFrom, withFolderFlag } from "../flags.ts";
import { print } from "../output.ts";

const DAY_MS = 86_400_000;
const megabytes = (bytes: number) => `${(bytes / 2 ** 20).toFixed(1)} MB`;

/** Returns the bytes that go. The record comes first, so after a crash the same command finishes the job. */
async function prune(agent: Agent, store: Store, id: string, modified: number, dryRun?: boolean): Promise<number> {
  const { bytes, blobs, location } = await store.read(id);
  const events = readEvents(bytes);
  const sizes = new Map<string, number>();
  for (const { blob, size } of events.flatMap(({ body }) => blobsIn(body)).filter(({ blob }) => isOutput(blob))) {
    try {
      for await (const _ of blobs.stream(blob)) break;
      sizes.set(blob, size);
    } catch {} // It is gone already. If nothing records that, nothing here may excuse it.
  }
  if (sizes.size && !dryRun) {
    const session = await agent.open(id);
    try {
      const recorded = prunedIn(events);
      const names = [...sizes.keys()].filter((name) => !recorded.has(name));
      if (names.length) session.main.append({ kind: "shell.pruned", body: { blobs: names } });
      await session.commit();
      for (const name of sizes.keys()) await session.blobs.remove(name);
    } finally {
      await session.close();
      // It must not become the latest session, which --continue takes.
      if (existsSync(location)) utimesSync(location, new Date(), new Date(modified));
    }
  }
  return [...sizes.values()].reduce((sum, size) => sum + size, 0);
}

export default function (command: Command): void {
  withFolderFlag(command)
    .description("delete the long output of this folder's old sessions, and record that")
    .requiredOption("--older-than <days>", "only sessions that have not been used for this long")
    .option("--dry-run", "only say what would go")
    .action(async ({ cd, olderThan, dryRun }: { cd?: string; olderThan: string; dryRun?: boolean }) => {
      if (!/^\d+d?$/.test(olderThan))
        throw new SwornError("usage", `--older-than takes a number of days, such as 30, not ${olderThan}.`);
      const before = Date.now() - Number.parseInt(olderThan, 10) * DAY_MS;
      const agent = await agentFrom({ cd });
      let total = 0;
      await agent.withSeams(async (seams) => {
        const store = seams.use("store");
        for (const { id, modified } of await store.list(agent.cwd)) {
          if (modified > before) continue;
          try {
            const size = await prune(agent, store, id, modified, dryRun);
            if (size) print(`${id}  ${megabytes(size)}`);
            total += size;
          } catch (error) {
            print(`${id}  not pruned: ${messageOf(error)}`);
            process.exitCode = 1;
          }
        }
      });
      print(`${dryRun ? "Would delete" : "Deleted"} ${megabytes(total)} of output.`);
    });
}
