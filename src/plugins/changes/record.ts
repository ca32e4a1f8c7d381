// Puts changes in the record. Many files share one blob, so that thousands of them cost a few syncs.
import { relative } from "node:path";
import type { Cause, Change, Changes, Content, Stored } from "../../plugin/changes.ts";
import type { FileTree } from "../../plugin/file-tree.ts";
import type { BlobRef, Lane } from "../../plugin/index.ts";
import { repositoryTop } from "./rules.ts";

const BLOB_BYTES = 32 * 2 ** 20;
const EVENT_FILES = 10_000;

/** `files` is read once, in order, so that it need not all be in memory. */
export async function recordChanges(
  lane: Lane,
  { workspace: { root }, local }: FileTree,
  cause: Cause,
  { files, made, removed, uncovered }: Omit<Changes, "files"> & { files: Iterable<Change> },
): Promise<void> {
  const parts: { files: Change<Stored>[]; data?: BlobRef }[] = [];
  let [stored, chunks, at]: [Change<Stored>[], Uint8Array[], number] = [[], [], 0];
  const store = (content: Content | undefined): Stored | undefined => {
    if (!content) return undefined;
    const { bytes, mode, link } = content;
    chunks.push(bytes);
    at += bytes.length;
    return { at: at - bytes.length, size: bytes.length, mode, link };
  };
  const seal = async () => {
    parts.push({ files: stored, data: at ? await lane.session.blobs.put(Buffer.concat(chunks)) : undefined });
    [stored, chunks, at] = [[], [], 0];
  };
  for (const { path, before, after, late } of files) {
    stored.push({ path, before: store(before), after: store(after), late });
    if (at >= BLOB_BYTES || stored.length >= EVENT_FILES) await seal();
  }
  const rest = Object.entries({ made, removed, uncovered }).filter(([, paths]) => paths?.length);
  if (stored.length || (!parts.length && (rest.length || cause.action))) await seal();
  if (!parts.length) return;

  const top = local ? repositoryTop(root) : undefined;
  const prefix = top && top !== root ? `${relative(top, root)}/` : undefined;
  // The files may hold anything that any lane has seen.
  const labels = [...lane.session.state.lanes.values()].flatMap((each) => each.labels);
  for (const [index, part] of parts.entries()) {
    const body = { ...cause, root, prefix, ...part, ...(index ? {} : Object.fromEntries(rest)) };
    lane.append({ kind: "changes.files", body, labels });
  }
}
