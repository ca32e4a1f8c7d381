import { contentVersion } from "../../plugin/bytes.ts";
import { type FileInfo, SwornError, type Workspace } from "../../plugin/index.ts";

/** Up to this size a file is read whole, and its version is its hash. */
export const HASHED_BYTES = 8 * 2 ** 20;

export interface Target {
  /** The real, absolute path. */
  source: string;
  /** The path for people. */
  shown: string;
  info?: FileInfo;
}

export async function locate(path: string, workspace: Workspace): Promise<Target> {
  const source = await workspace.resolve(path);
  const info = await workspace.stat(source);
  if (info?.type === "other") throw new SwornError("invalid", `${path} is a device, pipe or socket, not a file.`);
  const inside = source.startsWith(`${workspace.root}/`);
  return { source, shown: inside ? source.slice(workspace.root.length + 1) : source, info };
}

/** Ten lines of a huge log must not cost a hash of all of it, so a large file goes by its size and time. */
export const versionOf = (info: FileInfo, bytes?: Uint8Array): string =>
  bytes && bytes.length <= HASHED_BYTES ? contentVersion(bytes) : `stat:${info.size}:${info.modified}`;

export const isBinary = (bytes: Uint8Array): boolean => bytes.subarray(0, 8000).includes(0);

export const missing = (path: string) =>
  new SwornError("not_found", `${path} does not exist. Read its folder to see what is there.`);
