// A bundle is one file of parts, each stored as it is, so that `grep` still finds things in it:
//   sworn/bundle/v1
//   record LENGTH            then LENGTH bytes and a newline
//   blob LENGTH NAME         likewise, for each blob
//   attachment LENGTH NAME   likewise, for each attachment
//   end BASE64               SHA-256 of all that comes before this line
// The last line only shows damage. What shows forgery is the record's own commitments.
import { SwornError } from "../core/errors.ts";
import type { BlobReader } from "../core/seams.ts";
import type { Primitives } from "../proof/primitives.ts";
import type { Evidence } from "./evidence.ts";

export const BUNDLE_MAGIC = "sworn/bundle/v1";
const PART = /^(?:record (0|[1-9]\d{0,14})|(blob|attachment) (0|[1-9]\d{0,14}) ([\w./-]{1,200}))$/;
const LONGEST_LINE = 256;

export interface Contents {
  record: Uint8Array;
  blobs: ReadonlyMap<string, Uint8Array>;
  attachments: ReadonlyMap<string, Uint8Array>;
}

/** The bundle, in pieces. */
export function writeBundle(primitives: Primitives, { record, blobs, attachments }: Contents): Uint8Array[] {
  const line = (text: string) => new TextEncoder().encode(`${text}\n`);
  const chunks: Uint8Array[] = [line(BUNDLE_MAGIC)];
  const add = (heading: string, bytes: Uint8Array) => {
    if (!PART.test(heading)) throw new SwornError("invalid", `A bundle cannot hold a part named "${heading}".`);
    chunks.push(line(heading), bytes, line(""));
  };
  add(`record ${record.length}`, record);
  for (const [name, bytes] of blobs) add(`blob ${bytes.length} ${name}`, bytes);
  for (const [name, bytes] of attachments) add(`attachment ${bytes.length} ${name}`, bytes);
  const hasher = primitives.hasher();
  for (const chunk of chunks) hasher.update(chunk);
  return [...chunks, line(`end ${primitives.toBase64(hasher.digest())}`)];
}

/** Throws `invalid`. Names are only ever keys of a map, never paths. */
export function readBundle(primitives: Primitives, bytes: Uint8Array): Evidence {
  const damaged = (cause: string) => new SwornError("invalid", `The bundle is damaged: ${cause}.`);
  const decoder = new TextDecoder("utf-8", { ignoreBOM: true });
  let at = 0;
  function line(): string {
    const length = bytes.subarray(at, at + LONGEST_LINE).indexOf(0x0a);
    if (length < 0) throw damaged(`it is cut short, or has no heading at byte ${at}`);
    at += length + 1;
    return decoder.decode(bytes.subarray(at - length - 1, at - 1));
  }

  if (line() !== BUNDLE_MAGIC) throw damaged(`it does not start with "${BUNDLE_MAGIC}", the version that this reads`);
  const parts = { record: new Map(), blob: new Map(), attachment: new Map() };
  let start = at;
  let heading = line();
  for (; !heading.startsWith("end "); start = at, heading = line()) {
    const [, recordLength, type = "record", length = recordLength, name = ""] = PART.exec(heading) ?? [];
    const end = at + Number(length);
    if (bytes[end] !== 0x0a) throw damaged(`the part at byte ${start} is malformed or cut short`);
    const named = parts[type as keyof typeof parts];
    if (named.has(name)) throw damaged(`the part at byte ${start} is there twice`);
    named.set(name, bytes.subarray(at, end));
    at = end + 1;
  }
  if (at !== bytes.length || heading !== `end ${primitives.toBase64(primitives.sha256(bytes.subarray(0, start)))}`) {
    throw damaged("it was changed after it was written");
  }
  const record = parts.record.get("");
  if (!record) throw damaged("it holds no record");
  return { record, blobs: blobsFrom(parts.blob), attachments: parts.attachment };
}

export const blobsFrom = (blobs?: ReadonlyMap<string, Uint8Array>): BlobReader => ({
  async *stream(name) {
    const bytes = blobs?.get(name);
    if (!bytes) throw new SwornError("not_found", `The stored file ${name} was not supplied.`);
    yield bytes;
  },
});
