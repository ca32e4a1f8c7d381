// Reads a record and checks every commitment and checkpoint. Whether its keys deserve trust is the caller's question.
import { type Entry, FORMAT, type Header, isKind } from "../core/events.ts";
import type { Head } from "../core/seams.ts";
import { checkpointText, commitTo, isCheckpointLine, linesOf, parseCheckpointLine, parseEventLine } from "./lines.ts";
import { isSignedBy, type Key, parseKey, parseNote } from "./note.ts";
import type { Primitives } from "./primitives.ts";
import { Tree } from "./tree.ts";

/** Signatures are checked off the main thread, so many are kept in flight. */
const SIGNATURES_IN_FLIGHT = 256;

export interface Fault {
  /** The first event that cannot be relied on. */
  event: number;
  cause: string;
}

export interface CheckedRecord {
  /** Events and checkpoints up to the last good checkpoint. */
  events: Entry[];
  heads: (Head & { key: string; end: number })[];
  /** The tree of `events`, unless there is a fault. */
  tree: Tree;
  /** Bytes after the last whole checkpoint. A crash leaves them, and so does a cut. */
  torn: Uint8Array;
  fault?: Fault;
}

export async function checkRecord(primitives: Primitives, bytes: Uint8Array): Promise<CheckedRecord> {
  const length = committedLength(bytes);
  const reader = new Reader(primitives);
  let fault: Fault | undefined;
  for (const { text, end } of linesOf(bytes.subarray(0, length))) {
    fault = text !== undefined && isCheckpointLine(text) ? reader.checkpoint(text, end) : reader.event(text);
    if (!fault && reader.signatures.length >= SIGNATURES_IN_FLIGHT) fault = await reader.settle();
    if (fault) break;
  }
  fault = (await reader.settle()) ?? fault;
  const heads = fault ? reader.heads.filter(({ size }) => size <= fault.event) : reader.heads;
  const events = reader.events.slice(0, heads.at(-1)?.size ?? 0);
  return { events, heads, tree: reader.tree, torn: bytes.subarray(length), fault };
}

/** The length up to the end of the last whole checkpoint line. */
export function committedLength(bytes: Uint8Array): number {
  for (let end = bytes.lastIndexOf(0x0a) + 1; end > 1; ) {
    const start = bytes.lastIndexOf(0x0a, end - 2) + 1;
    const [line] = linesOf(bytes.subarray(start, end));
    if (line?.text !== undefined && isCheckpointLine(line.text)) return end;
    end = start;
  }
  return 0;
}

/** The committed events with no check at all: for listings, or for bytes that are known to be sound. */
export function readEvents(bytes: Uint8Array): Entry[] {
  const events: Entry[] = [];
  const decoder = new TextDecoder("utf-8", { fatal: true });
  // Every resume waits for this loop, so it decodes no checkpoint.
  for (let start = 0, end = 0, length = committedLength(bytes); start < length; start = end) {
    end = bytes.indexOf(0x0a, start) + 1;
    if (bytes[start + 2] === 0x63) continue; // the c of {"checkpoint"
    const { header, body } = JSON.parse(decoder.decode(bytes.subarray(start, end)));
    header.body = body;
    events.push(header);
  }
  return events;
}

class Reader {
  readonly events: Entry[] = [];
  readonly heads: CheckedRecord["heads"] = [];
  readonly tree: Tree;
  readonly signatures: Promise<Fault | undefined>[] = [];
  private session = "";
  private signer?: { text: string; key: Key };

  constructor(private readonly primitives: Primitives) {
    this.tree = new Tree(primitives);
  }

  event(text: string | undefined): Fault | undefined {
    const seq = this.events.length;
    const fault = (cause: string) => ({ event: seq, cause });
    const line = parseEventLine(text ?? "");
    if (!line) return fault("its line is damaged");
    const header: Header = JSON.parse(line.header);
    if (header.seq !== seq) return fault(`it is missing or out of order: event ${header.seq} stands in its place`);
    if (header.parent !== null && header.parent >= seq) return fault("its parent does not come before it");
    const { content } = line;
    if (content && commitTo(this.primitives, content.salt, content.body) !== header.commitment) {
      return fault(`its body (${header.kind}) was altered: it does not match its commitment`);
    }
    const body = content && parseBody(content.body);
    if (content && !body) return fault("its body is not a JSON object");
    const entry = Object.assign(header, { body }) as Entry;
    const cause = this.follow(entry);
    if (cause) return fault(cause);
    this.events.push(entry);
    this.tree.push(line.header);
    return undefined;
  }

  /** Takes the session's id and key from the events that set them. */
  private follow(entry: Entry): string | undefined {
    if (entry.seq === 0 ? !isKind(entry, "session") : entry.kind === "session") {
      return "a record has one session event, whole, at its start";
    }
    if (isKind(entry, "session")) {
      const { format, id } = entry.body;
      if (format !== FORMAT) return `its format version is ${JSON.stringify(format)}, and this Sworn reads ${FORMAT}`;
      if (typeof id !== "string" || !/^[\w-]+$/.test(id)) return "its session id is malformed";
      this.session = id;
    } else if (!isKind(entry, "key")) return undefined;
    const text = entry.body.key;
    const key = typeof text === "string" && parseKey(this.primitives, text);
    if (!key) return "its signing key is malformed";
    this.signer = { text, key };
    return undefined;
  }

  checkpoint(text: string, end: number): Fault | undefined {
    const from = this.heads.at(-1)?.size ?? 0;
    const { size } = this.tree;
    const fault = (cause: string) => ({
      event: from,
      cause: `the checkpoint over events ${from} to ${size - 1} ${cause}`,
    });
    if (size === from || !this.signer) return { event: from, cause: "it is missing: a checkpoint stands in its place" };
    const signed = parseCheckpointLine(text) ?? "";
    const note = parseNote(this.primitives, signed);
    if (note?.signatures.length !== 1) return fault("is damaged");
    const root = this.primitives.toBase64(this.tree.root());
    if (note.text !== checkpointText(this.session, size, root))
      return fault("does not match them: one was altered or is missing");
    this.heads.push({ size, root, note: signed, key: this.signer.text, end });
    const checked = isSignedBy(this.primitives, note, this.signer.key);
    this.signatures.push(checked.then((ok) => (ok ? undefined : fault("has a bad signature"))));
    return undefined;
  }

  async settle(): Promise<Fault | undefined> {
    return (await Promise.all(this.signatures.splice(0))).find(Boolean);
  }
}

function parseBody(text: string): object | undefined {
  try {
    return text.startsWith("{") ? JSON.parse(text) : undefined;
  } catch {
    return undefined;
  }
}
