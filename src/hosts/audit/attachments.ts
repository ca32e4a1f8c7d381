import { existsSync, readFileSync } from "node:fs";
import type { Store } from "../../core/seams.ts";
import { headsFile } from "../../plugin/heads.ts";
import type { Paths } from "../../plugin/paths.ts";
import { cosignedCheckpoints } from "../../plugin/witnesses.ts";
import { COSIGNED, HEADS_LOG, parseHead } from "../../proof/witnessing.ts";

export interface Gathering {
  session: string;
  /** How many events its record had when it was read. */
  size: number;
  store: Store;
  paths: Paths;
  env: Record<string, string | undefined>;
}

/**
 * What this machine keeps outside a session's record and its claims need: the heads log and its cosignatures.
 * It is verified with a stored session, and goes into its bundle. Other sessions' heads go only as far as a
 * cosignature needs them.
 */
export async function gatherAttachments(gathering: Gathering): Promise<Map<string, Uint8Array>> {
  const { session, paths } = gathering;
  // In this order, the log is never shorter than a checkpoint says.
  const checkpoints = cosignedCheckpoints(paths);
  const log = existsSync(headsFile(paths)) ? readFileSync(headsFile(paths)) : Buffer.alloc(0);
  const all = headsOf(log, session);
  const newer = await loggedSinceRead(gathering, all);
  const own = all.filter(({ start }) => start < newer);
  const [first] = own;
  if (!first) return new Map();

  const cosigned = checkpoints.filter(({ offset }) => offset > first.start && offset <= newer);
  const shown = Math.max(0, ...cosigned.map(({ offset }) => offset));
  const later = own.filter(({ start }) => start >= shown).map(({ start, end }) => log.subarray(start, end));
  return new Map([
    [HEADS_LOG, Buffer.concat([log.subarray(0, shown), ...later])],
    ...cosigned.map(({ note }, at) => [`${COSIGNED}${at}`, Buffer.from(note)] as const),
  ]);
}

function headsOf(log: Buffer, session: string) {
  const heads: { start: number; end: number; size: number; root: string }[] = [];
  const opening = `{"session":${JSON.stringify(session)},`;
  for (let start = log.indexOf(opening); start >= 0; start = log.indexOf(opening, start + 1)) {
    const end = log.indexOf(0x0a, start) + 1;
    const head = end ? parseHead(log.toString("utf8", start, end - 1)) : undefined;
    if (head) heads.push({ ...head, start, end });
  }
  return heads;
}

/** A running session may end a turn after its record was read. That is no cut, so the log is taken up to there. */
async function loggedSinceRead({ store, session, size: read }: Gathering, heads: ReturnType<typeof headsOf>) {
  const beyond = heads.filter(({ size }) => size > read);
  const [first] = beyond;
  if (!first) return Infinity;
  const now = Buffer.from((await store.read(session)).bytes);
  return beyond.every(({ size, root }) => now.includes(`\\n${size}\\n${root}\\n`)) ? first.start : Infinity;
}
