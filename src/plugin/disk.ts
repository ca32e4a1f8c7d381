// Durable writes to Sworn's own folders. Writing is quick and done in place; only the sync leaves the main thread.
import { chmodSync, closeSync, fdatasync, fsync, mkdirSync, openSync, readdirSync, rmSync, writeSync } from "node:fs";
import { dirname, join } from "node:path";

const waitFor = (sync: typeof fdatasync | typeof fsync, fd: number) =>
  new Promise<void>((resolve, reject) => sync(fd, (error) => (error ? reject(error) : resolve())));

export const syncData = (fd: number): Promise<void> => waitFor(fdatasync, fd);

export function writeAll(fd: number, bytes: Uint8Array): void {
  for (let written = 0; written < bytes.length; ) written += writeSync(fd, bytes, written);
}

/** Makes a private folder. Returns the folders that must be synced for a new file in it to survive a power cut. */
export function makeFolder(folder: string): string[] {
  const first = mkdirSync(folder, { recursive: true, mode: 0o700 });
  const folders = [folder];
  for (let path = folder; first && path !== dirname(first); path = dirname(path)) folders.push(dirname(path));
  return folders;
}

export async function syncFolders(folders: string[]): Promise<void> {
  const sync = (fd: number) => waitFor(fsync, fd).finally(() => closeSync(fd));
  await Promise.all(folders.map((folder) => sync(openSync(folder, "r"))));
}

/** Only root can empty a read-only folder, such as those that Go unpacks. */
function unlock(folder: string): void {
  chmodSync(folder, 0o700);
  for (const entry of readdirSync(folder, { withFileTypes: true }))
    if (entry.isDirectory()) unlock(join(folder, entry.name));
}

export function discard(folder: string): void {
  try {
    unlock(folder);
    rmSync(folder, { recursive: true, force: true });
  } catch {} // That is no reason to fail a session.
}
