// Finds the text of bodies that are being removed in those that stay. It goes by lines, so a prefix such as grep's is no matter.
import { codeOf } from "../core/errors.ts";
import type { Entry } from "../core/events.ts";
import type { BlobReader } from "../core/seams.ts";
import { blobsIn } from "../proof/blobs.ts";

/** Shorter lines turn up everywhere. */
const SHORTEST = 8;
/** A line is known by this much of its end. */
const TAIL = 24;
const BLOB_BYTES = 32 * 2 ** 20;
/** Fields that hold what somebody wrote or read, as against names and bookkeeping. */
const CONTENT = new Set(["text", "args", "partial", "aside", "diff", "content", "command", "old", "new"]);

function* textsIn(value: unknown, isContent = false): Generator<string> {
  if (typeof value === "string" && isContent) yield value;
  if (typeof value !== "object" || value === null) return;
  for (const [key, inner] of Object.entries(value)) {
    // A reply has its arguments as JSON, in which line ends are escaped.
    if (key === "args" && typeof inner === "string") yield* textsIn(parsed(inner), true);
    else yield* textsIn(inner, isContent || CONTENT.has(key));
  }
}

function parsed(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return text;
  }
}

const linesOf = (text: string) => text.split(/[\r\n]+/).map((line) => line.trim());

async function* textsOf({ body }: Entry, blobs: BlobReader): AsyncGenerator<string> {
  yield* textsIn(body);
  for (const { blob } of blobsIn(body)) {
    const decoder = new TextDecoder();
    let text = "";
    try {
      for await (const chunk of blobs.stream(blob)) {
        text += decoder.decode(chunk, { stream: true });
        if (text.length > BLOB_BYTES) break;
      }
    } catch (error) {
      if (codeOf(error) !== "not_found") throw error; // an erasure that a crash cut short has removed it
    }
    yield text;
  }
}

/** Gives a test of whether a text repeats a line of these bodies, unless they have none. */
export async function repeaterOf(removed: Entry[], blobs: BlobReader) {
  /** The tails, and their lengths by their first characters. */
  const [tails, lengths] = [new Set<string>(), new Map<string, Set<number>>()];
  for (const entry of removed) {
    for await (const text of textsOf(entry, blobs)) {
      for (const line of linesOf(text)) {
        if (line.length < SHORTEST) continue;
        const tail = line.slice(-TAIL);
        const start = tail.slice(0, SHORTEST);
        tails.add(tail);
        lengths.set(start, (lengths.get(start) ?? new Set<number>()).add(tail.length));
      }
    }
  }
  function holdsOne(line: string): boolean {
    for (let at = 0; at + SHORTEST <= line.length; at++) {
      for (const length of lengths.get(line.slice(at, at + SHORTEST)) ?? [])
        if (tails.has(line.slice(at, at + length))) return true;
    }
    return false;
  }
  return tails.size ? (text: string) => linesOf(text).some(holdsOne) : undefined;
}

export async function repeats(removed: Entry[], kept: Entry[], blobs: BlobReader): Promise<number[]> {
  const isRepeat = await repeaterOf(removed, blobs);
  if (!isRepeat) return [];
  const found: number[] = [];
  for (const entry of kept) {
    for await (const text of textsOf(entry, blobs)) {
      if (!isRepeat(text)) continue;
      found.push(entry.seq);
      break;
    }
  }
  return found;
}
