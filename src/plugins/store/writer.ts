// Writes one blob. The hash, the writes and the syncs overlap, so most of a long output is durable before it ends.
import * as fs from "node:fs";
import { dirname } from "node:path";
import { promisify } from "node:util";
import { makeFolder, syncData, syncFolders, writeAll } from "../../plugin/disk.ts";
import { type BlobRef, type BlobWriter, messageOf, primitives, SwornError } from "../../plugin/index.ts";

const WRITE_EVERY = 2 ** 20;
const SYNC_EVERY = 8 * 2 ** 20;
const writev = promisify(fs.writev);

export class FileWriter implements BlobWriter {
  private readonly newEntries: string[];
  private readonly file: number;
  private readonly hasher = primitives.hasher();
  private waiting: Uint8Array[] = [];
  private size = 0;
  private sent = 0;
  private synced = 0;
  /** After a failure, this stays rejected. */
  private writing: Promise<void> = Promise.resolve();
  private syncing: Promise<void> = Promise.resolve();

  constructor(
    private readonly name: string,
    readonly path: string,
  ) {
    this.newEntries = makeFolder(dirname(path));
    this.file = fs.openSync(path, "wx", 0o600);
  }

  async write(chunk: Uint8Array): Promise<void> {
    this.hasher.update(chunk);
    this.waiting.push(chunk);
    this.size += chunk.length;
    if (this.size - this.sent >= WRITE_EVERY) await this.flush();
  }

  async close(): Promise<BlobRef> {
    await this.flush();
    await this.writing;
    const synced = this.sync().finally(() => fs.closeSync(this.file));
    await Promise.all([synced, syncFolders(this.newEntries)]);
    return { blob: this.name, size: this.size, sha256: primitives.toBase64(this.hasher.digest()) };
  }

  private async flush(): Promise<void> {
    await this.writing;
    this.writing = this.send(this.waiting.splice(0), this.size - this.sent).catch((error) => this.abandon(error));
    this.writing.catch(() => {}); // the next flush reports it
    this.sent = this.size;
  }

  private async send(pieces: Uint8Array[], length: number): Promise<void> {
    const { bytesWritten } = await writev(this.file, pieces);
    // A write that stops short does not say why. The next one does.
    if (bytesWritten < length) writeAll(this.file, Buffer.concat(pieces).subarray(bytesWritten));
    if (this.sent - this.synced >= SYNC_EVERY) this.sync().catch(() => {}); // close reports it
  }

  private sync(): Promise<void> {
    this.synced = this.sent;
    this.syncing = this.syncing.then(() => syncData(this.file));
    return this.syncing;
  }

  /** Half a file is of no use, and a full disk needs the room for the record. */
  private async abandon(cause: unknown): Promise<never> {
    fs.rmSync(this.path, { force: true });
    await this.syncing.catch(() => {});
    fs.closeSync(this.file);
    const what = `Cannot store data in ${dirname(this.path)} (${messageOf(cause)}).`;
    throw new SwornError("limit", `${what} The work may be partly done. Free some disk space.`, { cause });
  }
}
