import { readFileSync } from "node:fs";
import { dirname, join, resolve } from "node:path";

function read(path: string): string | undefined {
  try {
    return readFileSync(path, "utf8").trim();
  } catch {
    return undefined;
  }
}

/** The commit that is checked out. It is read from git's files, since starting git would double the time to start. */
export function baseCommit(folder: string): string | undefined {
  const link = read(join(folder, ".git"))?.replace(/^gitdir: /, "");
  const gitDir = resolve(folder, link ?? ".git");
  const head = read(join(gitDir, "HEAD"));
  if (head === undefined) return dirname(folder) === folder ? undefined : baseCommit(dirname(folder));
  const ref = /^ref: (.+)/.exec(head)?.[1];
  const common = resolve(gitDir, read(join(gitDir, "commondir")) ?? ".");
  const packed = () =>
    read(join(common, "packed-refs"))
      ?.split("\n")
      .find((line) => line.endsWith(` ${ref}`));
  return /^[0-9a-f]{40,64}\b/.exec((ref ? (read(join(common, ref)) ?? packed()) : head) ?? "")?.[0];
}
