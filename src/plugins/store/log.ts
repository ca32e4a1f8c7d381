import * as fs from "node:fs";
import { basename, dirname } from "node:path";
import { makeFolder, syncData, syncFolders, writeAll } from "../../plugin/disk.ts";
import { type Blobs, type Log, SwornError } from "../../plugin/index.ts";
import { tryLock } from "../../plugin/lock.ts";
import { fileBlobs } from "./blobs.ts";

export class FileLog implements Log {
  readonly blobs: Blobs;
  private readonly path: string;
  private record?: number;
  private lock?: number;

  constructor(private readonly base: string) {
    this.path = `${base}.jsonl`;
    this.blobs = fileBlobs(base);
  }

  /** The kernel frees the lock when its holder dies, so there is never a stale one. */
  private takeLock(): number {
    const lock = fs.openSync(`${this.base}.seal`, fs.constants.O_RDWR | fs.constants.O_CREAT, 0o600);
    if (!tryLock(lock)) {
      fs.closeSync(lock);
      const remedy = "Wait for it to end, or go on in a copy with --fork.";
      throw new SwornError("locked", `Session ${basename(this.base)} is open in another process. ${remedy}`);
    }
    this.lock = lock;
    return lock;
  }

  open(): { log: Log; bytes: Uint8Array; seal: string } {
    const seal = fs.readFileSync(this.takeLock(), "utf8");
    const bytes = fs.readFileSync(this.path);
    this.record = fs.openSync(this.path, "a");
    return { log: this, bytes, seal };
  }

  async append(bytes: Uint8Array, length: number): Promise<void> {
    let newEntries: string[] = [];
    if (this.record === undefined) {
      newEntries = makeFolder(dirname(this.path));
      this.takeLock();
      this.record = fs.openSync(this.path, "ax", 0o600);
    }
    const { size, nlink } = fs.fstatSync(this.record);
    if (size !== length || nlink === 0) throw new Error(`${this.path} was changed by another program`);
    try {
      writeAll(this.record, bytes);
    } catch (error) {
      fs.ftruncateSync(this.record, length); // a full disk takes part of a write
      throw error;
    }
    await Promise.all([syncData(this.record), syncFolders(newEntries)]);
  }

  async replace(bytes: Uint8Array): Promise<void> {
    const draft = `${this.base}.new`;
    const { O_WRONLY, O_CREAT, O_TRUNC, O_APPEND } = fs.constants;
    const record = fs.openSync(draft, O_WRONLY | O_CREAT | O_TRUNC | O_APPEND, 0o600);
    try {
      writeAll(record, bytes);
      await syncData(record);
      fs.renameSync(draft, this.path);
    } catch (error) {
      fs.closeSync(record);
      fs.rmSync(draft, { force: true });
      throw error;
    }
    if (this.record !== undefined) fs.closeSync(this.record);
    this.record = record;
    await syncFolders([dirname(this.path)]);
  }

  async close(seal?: string): Promise<void> {
    const { record, lock } = this;
    this.record = this.lock = undefined;
    if (record !== undefined) fs.closeSync(record);
    if (lock === undefined) return;
    try {
      if (seal) fs.ftruncateSync(lock, fs.writeSync(lock, seal, 0));
    } catch {
      // Without its seal, the record is checked in full.
    }
    fs.closeSync(lock);
  }
}
