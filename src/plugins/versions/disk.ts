import { existsSync, realpathSync, rmSync, statSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { contentVersion, gather } from "../../plugin/bytes.ts";
import { type Files, ownFiles } from "../../plugin/documents.ts";
import type { Workspace } from "../../plugin/index.ts";
import { replaceFile } from "../../plugin/own-file.ts";
import type { Content } from "./history.ts";

const MAX_KEPT = 2 ** 20;

export type Disk = Files & Pick<Workspace, "resolve" | "write" | "remove">;

const realPath = (path: string): string =>
  existsSync(path) ? realpathSync.native(path) : join(realPath(dirname(path)), basename(path));

/** This machine's files, as the user. */
export const ownDisk: Disk = {
  ...ownFiles,
  resolve: async (path) => realPath(path),
  write: async (path, bytes) => replaceFile(path, bytes, statSync(path, { throwIfNoEntry: false })?.mode ?? 0o644),
  remove: async (path) => rmSync(path),
};

export async function contentOf(files: Files, path: string): Promise<Content | undefined> {
  const info = await files.stat(path);
  if (info?.type !== "file") return undefined;
  if (info.size > MAX_KEPT) return { version: `stat:${info.size}:${info.modified}` };
  const bytes = info.size ? await gather(files.read(path), MAX_KEPT, path) : Buffer.alloc(0);
  return { version: contentVersion(bytes), base64: bytes.toString("base64") };
}
