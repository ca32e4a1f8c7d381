// The heads log: one line for each checkpoint at which a turn ended, from every session of this installation.
// A line is the session's id, a space and the leaf. The id is there to find it quickly, and never leaves the machine.
import { closeSync, fstatSync, mkdirSync, openSync, readSync } from "node:fs";
import { join } from "node:path";
import { formatHead } from "../proof/lines.ts";
import type { Settings } from "../settings/schema.ts";
import { writeAll } from "./disk.ts";
import type { Paths } from "./paths.ts";
import { primitives } from "./primitives.ts";

export const headsFolder = (paths: Paths): string => join(paths.data, "heads");
export const headsFile = (paths: Paths): string => join(headsFolder(paths), "log");

/**
 * The kernel keeps appends whole, so any number of processes need no lock. There is no sync either: a head that a
 * power cut loses was never shown to a witness, since the log is synced before that.
 */
export function appendHead(paths: Paths, session: string, root: string): void {
  mkdirSync(headsFolder(paths), { recursive: true, mode: 0o700 });
  const log = openSync(headsFile(paths), "a+", 0o600);
  try {
    const last = Buffer.from("\n");
    readSync(log, last, 0, 1, Math.max(0, fstatSync(log).size - 1));
    const afterTornLine = last[0] === 0x0a ? "" : "\n";
    writeAll(log, Buffer.from(`${afterTornLine}${session} ${formatHead(primitives, session, root)}\n`));
  } finally {
    closeSync(log);
  }
}

/** Lines of the log as others see them. One that was torn inside its id becomes empty. */
export const withoutIds = (lines: Buffer): Buffer =>
  Buffer.from(lines.toString("latin1").replace(/(^|\n)[^ \n]* ?/g, "$1"), "latin1");

/** A notary is a witness too. */
export const witnessUrls = ({ witnesses = [], notary }: Settings): string[] => [
  ...new Set([...witnesses, ...(notary ? [`${notary.replace(/\/+$/, "")}/witness`] : [])]),
];
