// Writes one blob. Whole blocks go straight to the disk while more is hashed: filling the kernel's cache with a long
// output costs more than all else that is done to it, and it has to reach the disk anyway.
import * as fs from "node:fs";
import { dirname } from "node:path";
import { promisify } from "node:util";
import { makeFolder, syncData, syncFolders, writeAll } from "../../plugin/disk.ts";
import { type BlobRef, type BlobWriter, messageOf, primitives, SwornError } from "../../plugin/index.ts";

const BLOCK = 2 ** 20;
const write = promisify(fs.write);

/** A direct write must start on a page, as a buffer that may be resized does. */
const newBlock = () => new Uint8Array(new ArrayBuffer(BLOCK, { maxByteLength: BLOCK }), 0, BLOCK);

function openDirect(path: string): number {
  const { O_WRONLY, O_APPEND, O_DIRECT } = fs.constants;
  try {
    return fs.openSync(path, O_WRONLY | O_APPEND | O_DIRECT);
  } catch {
    return fs.openSync(path, "a"); // Some file systems have no direct writes.
  }
}

export class FileWriter implements BlobWriter {
  private readonly newEntries: string[];
  private readonly file: number;
  private direct?: { file: number; block: Uint8Array };
  private readonly hasher = primitives.hasher();
  private readonly waiting: Uint8Array[] = [];
  private size = 0;
  private sent = 0;
  /** After a failure, this stays rejected. */
  private writing: Promise<void> = Promise.resolve();

  constructor(
    private readonly name: string,
    readonly path: string,
  ) {
    this.newEntries = makeFolder(dirname(path));
    this.file = fs.openSync(path, "ax", 0o600);
  }

  async write(chunk: Uint8Array): Promise<void> {
    this.hasher.update(chunk);
    this.waiting.push(chunk);
    this.size += chunk.length;
    while (this.size - this.sent >= BLOCK) {
      this.sent += BLOCK;
      await this.next(() => this.sendBlock());
    }
  }

  async close(): Promise<BlobRef> {
    await this.next(async () => writeAll(this.file, Buffer.concat(this.waiting)));
    await this.writing;
    await Promise.all([syncData(this.file).finally(() => this.release()), syncFolders(this.newEntries)]);
    return { blob: this.name, size: this.size, sha256: primitives.toBase64(this.hasher.digest()) };
  }

  /** Starts a write once the last has ended, and does not wait for it. */
  private async next(send: () => Promise<void>): Promise<void> {
    await this.writing;
    this.writing = send().catch((error) => this.abandon(error));
    this.writing.catch(() => {}); // the next one reports it
  }

  private async sendBlock(): Promise<void> {
    this.direct ??= { block: newBlock(), file: openDirect(this.path) };
    const { file, block } = this.direct;
    for (let filled = 0; filled < BLOCK; ) {
      const piece = this.waiting.shift() as Uint8Array;
      const room = BLOCK - filled;
      block.set(piece.subarray(0, room), filled);
      if (piece.length > room) this.waiting.unshift(piece.subarray(room));
      filled += piece.length;
    }
    // Where a direct write is refused or stops short, a plain one goes on, or says why it cannot.
    const { bytesWritten } = await write(file, block).catch(() => ({ bytesWritten: 0 }));
    writeAll(this.file, block.subarray(bytesWritten));
  }

  private release(): void {
    fs.closeSync(this.file);
    if (this.direct) fs.closeSync(this.direct.file);
  }

  /** Half a file is of no use, and a full disk needs the room for the record. */
  private abandon(cause: unknown): never {
    fs.rmSync(this.path, { force: true });
    this.release();
    const what = `Cannot store data in ${dirname(this.path)} (${messageOf(cause)}).`;
    throw new SwornError("limit", `${what} The work may be partly done. Free some disk space.`, { cause });
  }
}
