import { existsSync, realpathSync, rmSync, statSync } from "node:fs";
import { basename, dirname, join, relative } from "node:path";
import { contentVersion, gather } from "../../plugin/bytes.ts";
import { type Files, ownFiles } from "../../plugin/documents.ts";
import { fileTreeOf, put } from "../../plugin/file-tree.ts";
import type { Workspace } from "../../plugin/index.ts";
import { replaceFile } from "../../plugin/own-file.ts";
import type { Content } from "./history.ts";

const MAX_KEPT = 2 ** 20;

export interface Disk extends Files, Pick<Workspace, "resolve" | "remove"> {
  modeOf(path: string): number | undefined;
  /** With no mode, an existing file keeps its own. */
  write(path: string, bytes: Uint8Array, mode?: number): Promise<void>;
}

function modeOf(path: string): number | undefined {
  const found = statSync(path, { throwIfNoEntry: false });
  return found && found.mode & 0o777;
}

const realPath = (path: string): string =>
  existsSync(path) ? realpathSync.native(path) : join(realPath(dirname(path)), basename(path));

/** This machine's files, as the user. */
export const ownDisk: Disk = {
  ...ownFiles,
  resolve: async (path) => realPath(path),
  modeOf,
  write: async (path, bytes, mode) => replaceFile(path, bytes, mode ?? modeOf(path) ?? 0o644),
  remove: async (path) => rmSync(path),
};

/** The workspace's files, which have modes only if they are on this machine. */
export async function diskOf(workspace: Workspace): Promise<Disk> {
  const tree = await fileTreeOf(workspace);
  return {
    stat: (path) => workspace.stat(path),
    list: (path) => workspace.list(path),
    read: (path) => workspace.read(path),
    resolve: (path) => workspace.resolve(path),
    remove: (path) => workspace.remove(path),
    modeOf: (path) => (tree.local ? modeOf(path) : undefined),
    write: (path, bytes, mode) =>
      mode === undefined
        ? workspace.write(path, bytes)
        : put(tree, relative(workspace.root, path), { bytes, mode }, undefined),
  };
}

export async function contentOf(files: Files, path: string): Promise<Content | undefined> {
  const info = await files.stat(path);
  if (info?.type !== "file") return undefined;
  if (info.size > MAX_KEPT) return { version: `stat:${info.size}:${info.modified}` };
  const bytes = info.size ? await gather(files.read(path), MAX_KEPT, path) : Buffer.alloc(0);
  return { version: contentVersion(bytes), base64: bytes.toString("base64") };
}
