import { mkdirSync, renameSync, writeFileSync } from "node:fs";
import { dirname } from "node:path";

/** Writes a file on this machine whole or not at all. By default it is for this user alone. */
export function replaceFile(path: string, content: string | Uint8Array, mode = 0o600): void {
  mkdirSync(dirname(path), { recursive: true, mode: mode & 0o044 ? 0o777 : 0o700 });
  const draft = `${path}.${process.pid}.${Date.now()}`;
  writeFileSync(draft, content, { mode, flag: "wx", flush: true });
  renameSync(draft, path);
}
