import { gather } from "../../plugin/bytes.ts";
import { imageType, MAX_IMAGE_FILE, storeImage } from "../../plugin/images.ts";
import { SwornError, type ToolContext, type ToolOutput, type Workspace } from "../../plugin/index.ts";
import { HASHED_BYTES, isBinary, locate, missing, versionOf } from "./file.ts";

const MAX_LINES = 2000;
const MAX_BYTES = 50 * 1024;
const NEWLINE = 10;

export async function read(
  { path, offset = 1, limit = MAX_LINES }: { path: string; offset?: number; limit?: number },
  { workspace, lane, signal }: ToolContext,
): Promise<ToolOutput> {
  if (offset < 0 || limit < 0)
    throw new SwornError("invalid", "offset and limit cannot be negative. Lines count from 1.");
  const first = Math.floor(offset) || 1;
  const most = Math.min(Math.floor(limit) || MAX_LINES, MAX_LINES);
  const { source, shown, info } = await locate(path, workspace);
  if (!info) throw missing(path);
  if (info.type === "directory") return { text: await listing(source, workspace, first, most) };

  const whole = info.size <= HASHED_BYTES ? await gather(workspace.read(source), MAX_IMAGE_FILE, path) : undefined;
  const asOf = [{ source, version: versionOf(info, whole), date: Math.floor(info.modified) }];
  const head = whole ?? (await firstChunk(workspace.read(source)));
  if (imageType(head)) {
    const bytes = whole ?? (await gather(workspace.read(source), MAX_IMAGE_FILE, path));
    return { text: `Image ${shown}`, images: [await storeImage(lane.session.blobs, bytes)], asOf };
  }
  if (isBinary(head)) {
    throw new SwornError(
      "invalid",
      `${path} is binary or UTF-16 (${info.size} bytes). Inspect or convert it with bash.`,
    );
  }

  // A quarter of a small model's window, at four bytes a token.
  const room = Math.min(MAX_BYTES, lane.state.route?.contextWindow ?? MAX_BYTES);
  const { bytes, passed } = await fromLine(whole ? [whole] : workspace.read(source), first, room + 1, signal);
  if (!bytes.length && first > 1) {
    throw new SwornError("invalid", `offset ${first} is past the end of ${path}, which has ${passed} lines.`);
  }
  const { text, lines } = page(bytes, first, most, room);
  return { text: text || "[The file is empty.]", asOf, details: { path: shown, first, lines } };
}

async function firstChunk(stream: AsyncIterable<Uint8Array>): Promise<Uint8Array> {
  for await (const chunk of stream) return chunk;
  return new Uint8Array();
}

/** At least `size` bytes from the start of a line, if there are so many, and the count of lines before it. */
async function fromLine(
  stream: AsyncIterable<Uint8Array> | Uint8Array[],
  line: number,
  size: number,
  signal: AbortSignal,
): Promise<{ bytes: Buffer; passed: number }> {
  const kept: Uint8Array[] = [];
  let [passed, held, midLine] = [0, 0, false];
  for await (const view of stream) {
    signal.throwIfAborted();
    const chunk = Buffer.from(view.buffer, view.byteOffset, view.length);
    let at = 0;
    while (passed < line - 1 && at < chunk.length) {
      const end = chunk.indexOf(NEWLINE, at);
      midLine = end < 0;
      at = midLine ? chunk.length : end + 1;
      if (!midLine) passed++;
    }
    if (at < chunk.length) kept.push(chunk.subarray(at, at + size));
    held += chunk.length - at;
    if (held >= size) break;
  }
  return { bytes: Buffer.concat(kept), passed: passed + Number(midLine) };
}

/** Whole lines within both caps, and how to get the rest. */
function page(bytes: Buffer, first: number, most: number, room: number): { text: string; lines: number } {
  let [end, lines] = [0, 0];
  for (; lines < most && end < bytes.length; lines++) {
    const next = bytes.indexOf(NEWLINE, end) + 1 || bytes.length;
    if (next > room) break;
    end = next;
  }
  const text = new TextDecoder().decode(bytes.subarray(0, end || room));
  if (end === bytes.length) return { text, lines };
  const note = lines
    ? `[Lines ${first}-${first + lines - 1}. More from offset ${first + lines}.]`
    : `\n[Line ${first} is cut at ${room} bytes. Use bash for the rest of it, or go on from offset ${first + 1}.]`;
  return { text: text + note, lines: lines || 1 };
}

async function listing(folder: string, workspace: Workspace, first: number, most: number): Promise<string> {
  const names = (await workspace.list(folder)).map(({ name, type }) => (type === "directory" ? `${name}/` : name));
  const rest = names.sort().slice(first - 1);
  return page(Buffer.from(rest.join("\n")), first, most, MAX_BYTES).text || "[No entries.]";
}
