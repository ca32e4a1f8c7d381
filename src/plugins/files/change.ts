import { isUtf8 } from "node:buffer";
import { gather } from "../../plugin/bytes.ts";
import { unifiedDiff } from "../../plugin/diff.ts";
import { SwornError, type ToolContext, type ToolOutput } from "../../plugin/index.ts";
import { applyEdits, editsOf, placeholdersIn } from "../../rules/edit.ts";
import { HASHED_BYTES, isBinary, locate, missing, type Target, versionOf } from "./file.ts";
import { dropsUnseen, lastSeen } from "./seen.ts";

const MAX_FILE = 64 * 2 ** 20;
const MAX_DIFF = 64 * 1024;

/** `changed` is whether it differs from what the model last saw of it, and `unread` whether it never saw it. */
type Opened = Target & { before?: Buffer; changed: boolean; unread?: boolean };
/** The last two are in no schema, but models send them. */
type WriteArgs = { path: string; content: string; append?: unknown; mode?: unknown };

export async function write({ path, content, append, mode }: WriteArgs, context: ToolContext): Promise<ToolOutput> {
  if ((append && append !== "false") || mode === "a" || mode === "append") {
    throw new SwornError("invalid", "write cannot append: it replaces the whole file. Use edit, or >> in bash.");
  }
  if (path.endsWith("/"))
    throw new SwornError("invalid", `${path} names a folder. Name a file, and its folders are made.`);
  const file = await open(path, context);
  const { before } = file;
  const after = Buffer.from(content);
  if (file.changed && !before?.equals(after)) {
    throw new SwornError("invalid", `${path} has changed since you last saw it. Read it again, then write.`);
  }
  const mask = placeholdersIn(content).find((found) => !before?.includes(found));
  if (mask) {
    throw new SwornError("invalid", `${mask} only stands for a secret. Use edit, which keeps the real value in place.`);
  }
  if (before && content.includes("\ufffd") && !isUtf8(before)) {
    throw new SwornError(
      "invalid",
      `${path} is not UTF-8, and this would lose the characters shown as \ufffd. Use edit.`,
    );
  }
  const text = `${file.info ? "Replaced" : "Created"} ${file.shown} (${after.length} bytes).`;
  const replaces = before?.length && !before.equals(after);
  const blind = replaces && (file.unread || dropsUnseen(context, file.source, String(before), content));
  const kept = blind ? await keep(before, context) : undefined;
  const note = kept ? ` You had not read all of it. What it held is in ${kept.path} : put back what should stay.` : "";
  return { ...(await save({ ...file, changed: false }, after, text + note, context)), output: kept?.ref };
}

/** Copies bytes to where the model can read them. */
async function keep(bytes: Uint8Array, { lane }: ToolContext) {
  const copy = await lane.session.blobs.spill();
  await copy.write(bytes);
  return { path: copy.path, ref: await copy.close() };
}

export async function edit(
  args: { path: string } & Parameters<typeof editsOf>[0],
  context: ToolContext,
): Promise<ToolOutput> {
  const edits = editsOf(args);
  const file = await open(args.path, context);
  if (!file.before) throw missing(args.path);
  const { bytes, replaced, loose } = applyEdits(file.before, edits);
  if (file.before.equals(bytes)) throw new SwornError("invalid", `This edit would leave ${args.path} as it is.`);
  const text = [
    `Edited ${file.shown}${replaced > 1 ? ` in ${replaced} places` : ""}.`,
    loose && "The match differed in quotes, dashes or spacing; `new` was written as given.",
    file.changed && "The file has other changes since you last saw it.",
  ];
  return save(file, bytes, text.filter(Boolean).join(" "), context);
}

async function open(path: string, context: ToolContext): Promise<Opened> {
  const target = await locate(path, context.workspace);
  const { source, info } = target;
  if (!info) return { ...target, changed: false };
  if (info.type === "directory") throw new SwornError("invalid", `${path} is a folder. Name a file.`);
  if (info.size > MAX_FILE) throw new SwornError("limit", `${path} is over 64 MB. Change it with bash.`);
  const before = await gather(context.workspace.read(source), MAX_FILE, path);
  const seen = lastSeen(context, source);
  return {
    ...target,
    before,
    unread: seen === undefined,
    changed: seen !== undefined && seen !== versionOf(info, before),
  };
}

async function save(file: Opened, after: Uint8Array, text: string, { workspace }: ToolContext): Promise<ToolOutput> {
  const { source, shown } = file;
  await workspace.write(source, after);
  const info = await workspace.stat(source);
  return {
    text,
    asOf: info && [{ source, version: versionOf(info, after), date: Math.floor(info.modified) }],
    details: { path: shown, diff: diffOf(shown, file.before, after), unseenChanges: file.changed || undefined },
  };
}

function diffOf(path: string, before: Uint8Array | undefined, after: Uint8Array): string | undefined {
  if ([before, after].some((bytes) => bytes && (bytes.length > HASHED_BYTES || isBinary(bytes)))) return undefined;
  const decoder = new TextDecoder("utf-8", { ignoreBOM: true });
  const diff = unifiedDiff(path, before && decoder.decode(before), decoder.decode(after));
  if (diff.length <= MAX_DIFF) return diff;
  return `${diff.slice(0, diff.lastIndexOf("\n", MAX_DIFF))}\n\\ The rest of the diff is not shown\n`;
}
