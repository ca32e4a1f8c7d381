// Files on disk, by paths that policy has already judged. The calls are synchronous, which is quickest for small files.
import { randomUUID } from "node:crypto";
import * as fs from "node:fs";
import { basename, dirname, join } from "node:path";
import { codeOf, type FileInfo, messageOf, SwornError } from "../../plugin/index.ts";
import { peek } from "./site.ts";

const { O_RDONLY, O_WRONLY, O_NONBLOCK, O_NOFOLLOW, O_DIRECTORY, W_OK } = fs.constants;
const CHUNK = 1 << 18;
const LINUX = process.platform === "linux";

export const typeOf = (entry: fs.Stats | fs.Dirent): FileInfo["type"] =>
  entry.isFile() ? "file" : entry.isDirectory() ? "directory" : "other";

export function explain(error: unknown, path: string): SwornError {
  if (error instanceof SwornError) return error;
  const code = codeOf(error);
  if (code === "ENOENT") return new SwornError("not_found", `${path} does not exist.`);
  if (code === "ENOTDIR") return new SwornError("not_found", `${path} treats a file as a folder.`);
  if (code === "EISDIR") return new SwornError("invalid", `${path} is a folder, not a file.`);
  if (code === "EACCES" || code === "EPERM" || code === "EROFS")
    return new SwornError("denied", `The file system's permissions refuse access to ${path}.`);
  return new SwornError("storage", `Cannot use ${path}: ${messageOf(error)}`, { cause: error });
}

/** A running command could swap a folder for a link after the path was judged, so ask the kernel what was opened. */
function openExactly(path: string, flags: number): number {
  const fd = fs.openSync(path, flags | O_NOFOLLOW | O_NONBLOCK);
  const opened = LINUX ? fs.readlinkSync(`/proc/self/fd/${fd}`) : path;
  if (opened === path || opened === `${path} (deleted)`) return fd;
  fs.closeSync(fd);
  throw new SwornError("denied", `${path} was moved while it was being opened. Try again.`);
}

/** Calls `use` with a name for the folder that goes on meaning it, whatever is renamed meanwhile. */
export function inFolder<T>(folder: string, use: (held: string) => T): T {
  const fd = openExactly(folder, O_RDONLY | O_DIRECTORY);
  try {
    return use(LINUX ? `/proc/self/fd/${fd}` : folder);
  } finally {
    fs.closeSync(fd);
  }
}

function needFile(stats: fs.Stats, path: string): void {
  if (stats.isFile()) return;
  throw new SwornError("invalid", `${path} is ${stats.isDirectory() ? "a folder" : "a device or pipe"}, not a file.`);
}

export async function* readFile(path: string): AsyncIterable<Uint8Array> {
  const fd = openExactly(path, O_RDONLY);
  try {
    const stats = fs.fstatSync(fd);
    needFile(stats, path);
    for (let size = Math.min(stats.size + 1, CHUNK), total = 0; ; size = CHUNK) {
      const buffer = Buffer.allocUnsafe(size);
      const length = fs.readSync(fd, buffer);
      total += length;
      if (length) yield buffer.subarray(0, length);
      if (!length || (length < size && total === stats.size)) return;
      await new Promise(setImmediate);
    }
  } finally {
    fs.closeSync(fd);
  }
}

export function makeFolder(folder: string): void {
  if (peek(folder)) return;
  makeFolder(dirname(folder));
  inFolder(dirname(folder), (held) => fs.mkdirSync(join(held, basename(folder))));
}

export function writeFile(path: string, bytes: Uint8Array): void {
  makeFolder(dirname(path));
  inFolder(dirname(path), (held) => {
    const target = join(held, basename(path));
    const old = peek(target);
    if (old) {
      needFile(old, path);
      fs.accessSync(target, W_OK);
      // A rename would part the file from its other names, or from an owner that only root can give back.
      if (old.nlink > 1 || ![0, old.uid].includes(process.getuid?.() ?? 0)) return overwrite(target, bytes, old.size);
    }
    const draft = join(held, `.sworn-${randomUUID()}`);
    try {
      const fd = fs.openSync(draft, "wx", old ? 0o600 : 0o666);
      try {
        fs.writeFileSync(fd, bytes);
        if (old && (process.getuid?.() === 0 || process.getgroups?.().includes(old.gid)))
          fs.fchownSync(fd, old.uid, old.gid);
        if (old) fs.fchmodSync(fd, old.mode);
      } finally {
        fs.closeSync(fd);
      }
      fs.renameSync(draft, target);
    } catch (error) {
      fs.rmSync(draft, { force: true });
      // The file may be writable although its folder is not, or be a mount of its own.
      if (!old || !["EACCES", "EBUSY"].includes(codeOf(error) ?? "")) throw error;
      overwrite(target, bytes, old.size);
    }
  });
}

/** Grows the file first, so that a full disk leaves the old content whole. */
function overwrite(path: string, bytes: Uint8Array, oldSize: number): void {
  const fd = fs.openSync(path, O_WRONLY | O_NOFOLLOW | O_NONBLOCK);
  const put = (from: number, to: number) => {
    for (let at = from; at < to; ) at += fs.writeSync(fd, bytes, at, to - at, at);
  };
  let size = oldSize;
  try {
    put(oldSize, bytes.length);
    put(0, Math.min(oldSize, bytes.length));
    size = bytes.length;
  } finally {
    fs.ftruncateSync(fd, size);
    fs.closeSync(fd);
  }
}
