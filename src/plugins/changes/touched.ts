// In a large workspace, `find` looks at each file's time several times faster than Node can.
import { mkdtempSync, rmSync, statSync, utimesSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import type { Snapshot } from "./snapshot.ts";

const WORTHWHILE_FILES = 4_000;
const PROCESSES = 2;
/** The coarsest tick of a file system's clock. */
const TICK_MS = 2_000;

/** The folders that hold something which changed since the snapshot. Undefined means that any of them may. */
export async function touchedFolders(base: string, since: Snapshot, scratch: string): Promise<Set<string> | undefined> {
  // Another device may be another machine's, with a clock that is behind ours.
  if (since.count < WORTHWHILE_FILES || statSync(base).dev !== statSync(scratch).dev) return undefined;
  const { execFile } = await import("node:child_process");
  const temporary = mkdtempSync(join(scratch, "find-"));
  const mark = join(temporary, "mark");
  writeFileSync(mark, "");
  utimesSync(mark, new Date(), new Date(since.taken - TICK_MS));

  // The mark is newer than the time that it carries, so it comes last from any `find` that did the whole job.
  const find = (folders: string[]) =>
    new Promise<string[]>((resolve, reject) => {
      const args = [
        ...folders.map((path) => `./${path.slice(0, -1)}`),
        mark,
        "-maxdepth",
        "1",
        "-cnewer",
        mark,
        "-print0",
      ];
      execFile("/usr/bin/find", args, { cwd: base, env: {}, maxBuffer: 2 ** 28 }, (error, output) => {
        const paths = output.split("\0").slice(0, -1);
        return paths.pop() === mark ? resolve(paths) : reject(error);
      });
    });
  const folders = [...since.folders.keys()];
  const shares = Array.from({ length: PROCESSES }, (_, share) => folders.filter((_, at) => at % PROCESSES === share));
  return Promise.all(shares.map(find))
    .then((found) => new Set(found.flat().map((path) => path.slice("./".length, path.lastIndexOf("/") + 1))))
    .catch(() => undefined)
    .finally(() => rmSync(temporary, { recursive: true, force: true }));
}
