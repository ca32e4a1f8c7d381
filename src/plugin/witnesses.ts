// Has the heads log cosigned, by the C2SP witness protocol. Its cost follows the leaves that are new to the witness.
import { closeSync, existsSync, fstatSync, openSync, readdirSync, readFileSync, readSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { type Signer, SwornError } from "../core/index.ts";
import * as proof from "../proof/index.ts";
import { formatSubmission } from "../proof/witnessing.ts";
import { syncData, syncFolders } from "./disk.ts";
import { headsFile, headsFolder, withoutIds } from "./heads.ts";
import { httpRequest } from "./http.ts";
import { tryLock } from "./lock.ts";
import { replaceFile } from "./own-file.ts";
import type { Paths } from "./paths.ts";
import { primitives } from "./primitives.ts";

const TIMEOUT_MS = 10_000;
/** Each conflict means that another process got in first, perhaps with our head in its checkpoint. */
const MAX_CONFLICTS = 16;
const LONGEST_ANSWER = 65_536;

/** A place in the log, with all that a consistency proof needs of what comes before it. */
interface Mark {
  size: number;
  offset: number;
  frontier: string[];
}

export interface Cosigned extends Mark {
  note: string;
}

const START: Mark = { size: 0, offset: 0, frontier: [] };

function readCosigned(file: string): Cosigned | undefined {
  try {
    return JSON.parse(readFileSync(file, "utf8"));
  } catch {
    return undefined; // the witness is asked again
  }
}

/** The newest checkpoint that each witness cosigned. */
export function cosignedCheckpoints(paths: Paths): Cosigned[] {
  const folder = headsFolder(paths);
  const names = existsSync(folder) ? readdirSync(folder).filter((name) => name.endsWith(".json")) : [];
  return names.flatMap((name) => readCosigned(join(folder, name)) ?? []);
}

/** The tree from a mark on, up to `size` leaves or the end of the log. What it covers is durable. */
async function grow(paths: Paths, from: Mark, size = Infinity) {
  const log = openSync(headsFile(paths), "r+");
  const bytes = Buffer.alloc(Math.max(0, fstatSync(log).size - from.offset));
  readSync(log, bytes, 0, bytes.length, from.offset);
  await Promise.all([syncData(log).finally(() => closeSync(log)), from.size || syncFolders([headsFolder(paths)])]);

  const old = from.frontier.map(primitives.fromBase64);
  const tree = new proof.Tree(primitives, from.size, [...old]);
  const added: Uint8Array[] = [];
  let { offset } = from;
  for (const { start, end } of proof.linesOf(bytes)) {
    if (tree.size === size) break;
    const leaf = withoutIds(bytes.subarray(start, end - 1));
    tree.push(leaf);
    added.push(proof.leafHash(primitives, leaf));
    offset = from.offset + end;
  }
  // A consistency proof asks only for subtrees of the old frontier, from the right, and for subtrees of new leaves.
  const starts = old.map((_, at) => frontierStart(from.size, at));
  const ofAdded = proof.hashesOf(primitives, added);
  const hashAt: proof.HashAt = (start, end) =>
    start < from.size ? (old[starts.indexOf(start)] as Uint8Array) : ofAdded(start - from.size, end - from.size);
  const mark = { size: tree.size, offset, frontier: tree.frontier.map(primitives.toBase64) };
  return { mark, root: tree.root(), consistency: proof.proveConsistency(from.size, tree.size, hashAt) };
}

/** The first leaf of the frontier's subtree at this index. */
function frontierStart(size: number, index: number): number {
  let start = 0;
  for (let skipped = 0; skipped < index; skipped++) start += 2 ** ((size - start).toString(2).length - 1);
  return start;
}

/** The lock keeps a slow process from putting an older checkpoint over a newer one. */
async function save(file: string, cosigned: Cosigned): Promise<void> {
  const lock = openSync(`${file}.lock`, "w", 0o600);
  try {
    while (!tryLock(lock)) await sleep(2);
    if ((readCosigned(file)?.size ?? 0) < cosigned.size) replaceFile(file, JSON.stringify(cosigned));
  } finally {
    closeSync(lock);
  }
}

/** Resolves to the number of heads that the witness has now cosigned. The log's origin is the name of the key. */
export async function askWitness(paths: Paths, signer: Signer, url: string, signal?: AbortSignal): Promise<number> {
  if (!existsSync(headsFile(paths))) return 0;
  const key = proof.parseKey(primitives, signer.key) as proof.Key;
  const name = Buffer.from(primitives.sha256(`${signer.key}\n${url}`)).toString("hex", 0, 8);
  const file = join(headsFolder(paths), `${name}.json`);
  const refused = (cause: string) => new SwornError("unavailable", cause);
  const known = readCosigned(file);
  let from: Mark = known ?? START;

  for (let conflicts = 0; conflicts < MAX_CONFLICTS; conflicts++) {
    const { mark, root, consistency } = await grow(paths, from);
    if (mark.size === (known?.size ?? 0)) return mark.size;
    const text = `${key.name}\n${mark.size}\n${primitives.toBase64(root)}\n`;
    const note = proof.formatNote(primitives, text, key, await signer.sign(text));
    const response = await httpRequest(`${url.replace(/\/+$/, "")}/add-checkpoint`, {
      body: [Buffer.from(formatSubmission(primitives, from.size, consistency, note))],
      signal,
      headerTimeoutMs: TIMEOUT_MS,
      idleTimeoutMs: TIMEOUT_MS,
    });
    const answer = await response.text(LONGEST_ANSWER);
    if (response.status === 200) {
      if (!answer || !proof.parseNote(primitives, note + answer)) throw refused("Its answer is not a cosignature.");
      await save(file, { ...mark, note: note + answer });
      return mark.size;
    }
    if (response.status === 403 || response.status === 404) {
      throw refused(
        `It does not know this log. Its operator must add the origin ${key.name} with the key ${signer.key}`,
      );
    }
    if (response.status !== 409 && response.status !== 422) throw refused(`It answered ${response.status}.`);
    const held = response.status === 409 && /^\d{1,15}\n$/.test(answer) ? Number(answer) : from.size;
    const moved = held !== from.size && (await grow(paths, held < from.size ? START : from, held)).mark;
    if (!moved || moved.size !== held) {
      throw refused(`It holds another history than ${headsFile(paths)}, which must have been changed or rolled back.`);
    }
    from = moved;
  }
  throw refused("Other processes kept it busy.");
}
