import { existsSync, readFileSync } from "node:fs";
import { headsFile, withoutIds } from "../../plugin/heads.ts";
import type { Paths } from "../../plugin/paths.ts";
import { cosignedCheckpoints } from "../../plugin/witnesses.ts";
import { COSIGNED, HEADS_LOG } from "../../proof/witnessing.ts";

/**
 * The heads log and its cosignatures, which are verified with a stored session and go into its bundle. Other sessions'
 * heads go only as far as a cosignature needs them. Call it before the record is read: a running session may end a
 * turn in between, and a head that the record lacks would look like a cut.
 */
export function gatherAttachments(paths: Paths, session: string): Map<string, Uint8Array> {
  // In this order, the log is never shorter than a checkpoint says.
  const checkpoints = cosignedCheckpoints(paths);
  const log = existsSync(headsFile(paths)) ? readFileSync(headsFile(paths)) : Buffer.alloc(0);
  const own: { start: number; end: number }[] = [];
  for (let start = log.indexOf(`${session} `); start >= 0; start = log.indexOf(`${session} `, start + 1)) {
    const end = log.indexOf(0x0a, start) + 1;
    if (end && (start === 0 || log[start - 1] === 0x0a)) own.push({ start, end });
  }
  const [first] = own;
  if (!first) return new Map();

  const cosigned = checkpoints.filter(({ offset }) => offset > first.start);
  const shown = Math.max(0, ...cosigned.map(({ offset }) => offset));
  const later = own.filter(({ start }) => start >= shown).map(({ start, end }) => log.subarray(start, end));
  return new Map([
    [HEADS_LOG, withoutIds(Buffer.concat([log.subarray(0, shown), ...later]))],
    ...cosigned.map(({ note }, at) => [`${COSIGNED}${at}`, Buffer.from(note)] as const),
  ]);
}
