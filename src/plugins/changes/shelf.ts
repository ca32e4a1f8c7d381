// File versions that stay on this machine. A record gets exported, committed and turned into patches, so it must hold
// neither an ignored file, which may be secret, nor a large one.
import { randomBytes } from "node:crypto";
import * as fs from "node:fs";
import { basename, dirname, join } from "node:path";
import type { Change } from "../../plugin/changes.ts";
import { replaceFile } from "../../plugin/own-file.ts";

const KEPT_MS = 30 * 86_400_000;
const KEPT_BYTES = 2 ** 30;

export class Shelf {
  constructor(private readonly folder: string) {}

  put(bytes: Uint8Array): string {
    const name = randomBytes(12).toString("hex");
    replaceFile(join(this.folder, name), bytes);
    return name;
  }

  /** Undefined once it was pruned or erased, and on another machine. */
  get(name: string): Uint8Array | undefined {
    const path = join(this.folder, basename(name));
    return fs.existsSync(path) ? fs.readFileSync(path) : undefined;
  }

  /** Writes what a turn left as plain files, for the user to look through. Returns their folder, if there are any. */
  layOut(name: string, files: Change[]): string | undefined {
    const top = join(this.folder, `undone-${name}`);
    const plain = files.flatMap(({ path, after }) => (after && !after.link ? { path, bytes: after.bytes } : []));
    for (const { path, bytes } of plain) {
      fs.mkdirSync(dirname(join(top, path)), { recursive: true, mode: 0o700 });
      fs.writeFileSync(join(top, path), bytes);
    }
    return plain.length ? top : undefined;
  }

  /** The oldest go first. */
  prune(): void {
    const paths = fs.readdirSync(this.folder).map((name) => join(this.folder, name));
    const entries = paths.map((path) => ({ path, stats: fs.statSync(path) }));
    let total = 0;
    for (const { path, stats } of entries.sort((a, b) => b.stats.mtimeMs - a.stats.mtimeMs)) {
      total += stats.size;
      if (total > KEPT_BYTES || stats.mtimeMs < Date.now() - KEPT_MS) fs.rmSync(path, { recursive: true });
    }
  }
}
