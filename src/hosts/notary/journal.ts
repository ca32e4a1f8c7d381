// The notary's store: files of lines that only grow.
import { closeSync, constants, existsSync, ftruncateSync, openSync, readFileSync, writeSync } from "node:fs";
import { dirname } from "node:path";
import { SwornError } from "../../core/errors.ts";
import { syncData, syncFolders } from "../../plugin/disk.ts";
import { parseObject } from "../../wire/json.ts";

/** Where a line's second column lies in its file. */
export interface Extent {
  start: number;
  end: number;
}

/** A line is a JSON object, and perhaps a tab and a second column, which can be blanked later. */
export class Journal<Entry> {
  private length = 0;

  constructor(private readonly path: string) {}

  /** A last line with no newline was never acknowledged, and the next append writes over it. */
  *read(): Generator<{ entry: Entry; column: string; extent: Extent }> {
    const bytes = existsSync(this.path) ? readFileSync(this.path) : Buffer.alloc(0);
    for (let end = bytes.indexOf(0x0a); end >= 0; end = bytes.indexOf(0x0a, this.length)) {
      const [first = "", column = ""] = bytes.toString("utf8", this.length, end).split("\t");
      const entry = parseObject(first) as Entry | undefined;
      if (!entry) {
        throw new SwornError("storage", `${this.path} is damaged at byte ${this.length}. Restore it from a backup.`);
      }
      const extent = { start: Math.min(end, this.length + Buffer.byteLength(first) + 1), end };
      this.length = end + 1;
      yield { entry, column, extent };
    }
  }

  /** Writes at once, or throws and adds nothing, so that the caller's state can change in the same stroke. */
  append(entry: Entry, column?: string): { extent: Extent; durable: Promise<unknown> } {
    const first = JSON.stringify(entry);
    const bytes = Buffer.from(column === undefined ? `${first}\n` : `${first}\t${column}\n`);
    const at = this.length;
    const file = openSync(this.path, constants.O_WRONLY | constants.O_CREAT, 0o600);
    try {
      for (let done = 0; done < bytes.length; ) done += writeSync(file, bytes, done, undefined, at + done);
    } catch (error) {
      ftruncateSync(file, at);
      closeSync(file);
      throw error;
    }
    this.length += bytes.length;
    const durable = Promise.all([
      syncData(file).finally(() => closeSync(file)),
      at || syncFolders([dirname(this.path)]),
    ]);
    return { extent: { start: at + Buffer.byteLength(first) + 1, end: this.length - 1 }, durable };
  }

  blank({ start, end }: Extent): void {
    const file = openSync(this.path, "r+");
    try {
      writeSync(file, " ".repeat(end - start), start);
    } finally {
      closeSync(file);
    }
  }
}
