// Puts changes in the record. Many files share one blob, so that thousands of them cost a few syncs.
import { relative } from "node:path";
import type { Cause, Change, Changes, Content, Stored } from "../../plugin/changes.ts";
import type { FileTree } from "../../plugin/file-tree.ts";
import type { BlobRef, Lane } from "../../plugin/index.ts";
import type { Cache } from "./cache.ts";
import { repositoryTop } from "./rules.ts";

const BLOB_BYTES = 32 * 2 ** 20;
const EVENT_FILES = 10_000;

/** Lays versions end to end. */
class Spans {
  readonly files: Change<Stored>[] = [];
  readonly chunks: Uint8Array[] = [];
  size = 0;

  add({ path, before, after, late }: Change): void {
    this.files.push({ path, before: before && this.place(before), after: after && this.place(after), late });
  }

  private place({ bytes, mode, link }: Content): Stored {
    this.chunks.push(bytes);
    this.size += bytes.length;
    return { at: this.size - bytes.length, size: bytes.length, mode, link };
  }
}

/** `files` is read once, in order, so that it need not all be in memory. */
export async function recordChanges(
  lane: Lane,
  { tree, cache: { shelf } }: { tree: FileTree; cache: Cache },
  cause: Cause,
  { files, made, removed, uncovered }: Omit<Changes, "files"> & { files: Iterable<Change> },
): Promise<void> {
  const parts: { files: Change<Stored>[]; data?: BlobRef }[] = [];
  const apart = new Spans();
  let spans = new Spans();
  const seal = async () => {
    const data = spans.size ? await lane.session.blobs.put(Buffer.concat(spans.chunks)) : undefined;
    parts.push({ files: spans.files, data });
    spans = new Spans();
  };
  for (const change of files) {
    (change.shelved ? apart : spans).add(change);
    if (spans.size >= BLOB_BYTES || spans.files.length >= EVENT_FILES) await seal();
  }
  const rest = Object.entries({ made, removed, uncovered }).filter(([, paths]) => paths?.length);
  const shelved = apart.files.length ? { name: shelf.put(Buffer.concat(apart.chunks)), files: apart.files } : undefined;
  if (spans.files.length || (!parts.length && (rest.length || shelved || cause.action))) await seal();
  if (!parts.length) return;

  const { root } = tree.workspace;
  const top = tree.local ? repositoryTop(root) : undefined;
  const prefix = top && top !== root ? `${relative(top, root)}/` : undefined;
  // The files may hold anything that any lane has seen.
  const labels = [...lane.session.state.lanes.values()].flatMap((each) => each.labels);
  for (const [index, part] of parts.entries()) {
    const body = { ...cause, root, prefix, ...part, ...(index ? {} : { ...Object.fromEntries(rest), shelved }) };
    lane.append({ kind: "changes.files", body, labels });
  }
}
