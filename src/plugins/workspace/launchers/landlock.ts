import { execFile } from "node:child_process";
import { readdirSync } from "node:fs";
import { release } from "node:os";
import { join } from "node:path";
import { SwornError } from "../../../plugin/index.ts";
import { isUnder } from "../site.ts";
import type { Launcher } from "./launcher.ts";

/** The launcher's path if this kernel enforces Landlock, and whether it knows every right that the launcher asks for. */
export async function probeLandlock(): Promise<{ path: string; full: boolean } | undefined> {
  const path = (await import("@deepseek-ai/node-addon-landlock-run")).launcherPath();
  return new Promise((resolve) => {
    execFile(path, ["--probe"], (error, said) =>
      resolve(error ? undefined : { path, full: !said.includes("partially") }),
    );
  });
}

/** Landlock can only grant, so a folder with something hidden in it is granted entry by entry. */
function around(path: string, hidden: string[]): string[] {
  if (hidden.includes(path)) return [];
  if (!hidden.some((closed) => isUnder(closed, path))) return [path];
  const entries = readdirSync(path, { withFileTypes: true }).filter((entry) => entry.isFile() || entry.isDirectory());
  return entries.flatMap(({ name }) => around(join(path, name), hidden));
}

/** Before Linux 6.2, Landlock lets any file of the user's be emptied, so alone it is no wall. */
export const stopsTruncation = (kernel = release()) => kernel.localeCompare("6.2", "en", { numeric: true }) >= 0;

export const landlockAlone = (launcher: string): Launcher => ({
  standing: { by: "landlock", writes: true, reads: true, network: false, guards: false, processes: false },
  wrap({ mounts, hides }) {
    if (hides)
      throw new SwornError("sandbox", "Landlock alone cannot hide paths, so nothing was run. See `sworn doctor`.");
    const hidden = ["/dev", ...mounts.filter(({ right }) => right === "none").map(({ path }) => path)];
    const devices = ["null", "zero", "full", "random", "urandom", "tty", "ptmx", "pts", "shm"];
    return [
      launcher,
      ...devices.flatMap((name) => ["--rw", `/dev/${name}`]),
      ...[{ path: "/", right: "read" }, ...mounts].flatMap(({ path, right }) =>
        around(path, hidden).flatMap((granted) => [right === "write" ? "--rw" : "--ro", granted]),
      ),
      "--",
    ];
  },
});
