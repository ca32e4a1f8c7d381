import { createReadStream } from "node:fs";
import { Decompress } from "fzstd";
import * as z from "zod";
import { gather } from "../../plugin/bytes.ts";
import { codeOf, messageOf, SwornError } from "../../plugin/index.ts";
import { readDsh } from "./dsh.ts";
import type { ForeignEntry } from "./foreign.ts";
import { readPi } from "./pi.ts";

const MAX_BYTES = 256 * 2 ** 20;
const ZSTD_MAGIC = "28b52ffd";
const FORMATS = [
  { harness: "pi", mark: "timestamp", versions: [2, 3], read: readPi },
  { harness: "dsh", mark: "createdAt", versions: [0], read: readDsh },
];

/** `cut` says that the file ends in half a line or frame, as after a crash, which is left out. */
export async function readForeign(path: string): Promise<{ harness: string; entries: ForeignEntry[]; cut: boolean }> {
  const refuse = (cause: string) => new SwornError("invalid", `Cannot import ${path}: ${cause}.`);
  const stored = await gather(createReadStream(path), MAX_BYTES, path).catch((error) => {
    if (error instanceof SwornError) throw error;
    throw new SwornError(
      "usage",
      `Cannot read ${path}: ${codeOf(error) === "ENOENT" ? "there is no such file" : messageOf(error)}.`,
    );
  });
  let { bytes, cut } =
    stored.toString("hex", 0, 4) === ZSTD_MAGIC ? unpack(stored, refuse) : { bytes: stored, cut: false };
  const lines = new TextDecoder().decode(bytes).split("\n");
  let format: (typeof FORMATS)[number] | undefined;
  const entries: ForeignEntry[] = [];
  for (const [at, line] of lines.entries()) {
    if (!line.trim()) continue;
    const value = parse(line);
    if (!format) {
      format = FORMATS.find(({ mark }) => value?.type === "session" && mark in value);
      if (!format) break;
      if (format.versions.includes(value?.version as number)) continue;
      throw refuse(
        `its ${format.harness} format is version ${value?.version ?? 1}, and Sworn reads ${format.versions.join(" and ")}`,
      );
    }
    if (!value && at === lines.length - 1) cut = true;
    else if (!value) throw refuse(`line ${at + 1} is not JSON`);
    else {
      try {
        const entry = format.read(value);
        if (entry) entries.push(entry);
      } catch (error) {
        if (!(error instanceof z.ZodError)) throw error;
        throw refuse(`line ${at + 1} is not as ${format.harness} writes it (${error.issues[0]?.message})`);
      }
    }
  }
  if (!format) throw refuse("it does not start with the header of a pi or dsh session");
  if (!entries.some(({ said }) => said?.type === "message")) throw refuse("it holds no message");
  return { harness: format.harness, entries, cut };
}

function parse(line: string): Record<string, unknown> | undefined {
  try {
    return JSON.parse(line) ?? undefined;
  } catch {
    return undefined;
  }
}

/** dsh appends a frame for each write. Node's own zstd is missing in Node 20, and stops after the first frame. */
function unpack(packed: Buffer, refuse: (cause: string) => Error): { bytes: Buffer; cut: boolean } {
  const chunks: Buffer[] = [];
  let size = 0;
  const stream = new Decompress((chunk) => {
    size += chunk.length;
    if (size > MAX_BYTES) throw new Error(`it unpacks to over ${MAX_BYTES / 2 ** 20} MB`);
    chunks.push(Buffer.from(chunk));
  });
  let cut = false;
  try {
    // The decoder recurses once a frame, so it is fed a little at a time.
    for (let at = 0; at < packed.length; at += 16_384)
      stream.push(packed.subarray(at, at + 16_384), at + 16_384 >= packed.length);
  } catch (error) {
    cut = messageOf(error) === "unexpected EOF";
    if (!cut) throw refuse(messageOf(error));
  }
  return { bytes: Buffer.concat(chunks), cut };
}
