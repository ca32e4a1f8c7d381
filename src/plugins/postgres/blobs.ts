// Blobs in parts, so that none need be in memory whole. Spilled output is also a file, for the model to read.
import { randomBytes } from "node:crypto";
import { createReadStream, mkdirSync } from "node:fs";
import { appendFile, rm, writeFile } from "node:fs/promises";
import { basename, join } from "node:path";
import { type BlobRef, type Blobs, primitives, SwornError } from "../../plugin/index.ts";
import type { Database } from "./database.ts";

const PART = 2 ** 20;
const randomName = () => randomBytes(8).toString("hex");

function* partsOf(bytes: Uint8Array): Iterable<Uint8Array> {
  for (let at = 0; at < bytes.length; at += PART) yield bytes.subarray(at, at + PART);
}

export class Shelf {
  constructor(
    protected readonly database: Database,
    protected readonly session: string,
  ) {}

  put(bytes: Uint8Array): Promise<BlobRef> {
    return this.save(`blobs/${randomName()}`, partsOf(bytes));
  }

  protected async save(name: string, parts: Iterable<Uint8Array> | AsyncIterable<Uint8Array>): Promise<BlobRef> {
    const hasher = primitives.hasher();
    let [part, size] = [0, 0];
    const insert = "insert into sworn_blobs values ($1, $2, $3, $4) on conflict do nothing";
    const add = (bytes: Uint8Array) => this.database.query(insert, [this.session, name, part++, bytes]);
    for await (const bytes of parts) {
      hasher.update(bytes);
      size += bytes.length;
      await add(bytes);
    }
    if (!part) await add(new Uint8Array());
    return { blob: name, size, sha256: primitives.toBase64(hasher.digest()) };
  }

  async *stream(name: string): AsyncIterable<Uint8Array> {
    const select = `select bytes, exists (select from sworn_blobs where session = $1 and name = $2 and part > $3) as more
      from sworn_blobs where session = $1 and name = $2 and part = $3`;
    for (let part = 0, more = true; more; part++) {
      const [row] = (await this.database.query<{ bytes: Buffer; more: boolean }>(select, [this.session, name, part]))
        .rows;
      if (!row) throw new SwornError("not_found", `The stored file ${name} of session ${this.session} is missing.`);
      more = row.more;
      yield row.bytes;
    }
  }

  async remove(name: string): Promise<void> {
    await this.database.query("delete from sworn_blobs where session = $1 and name = $2", [this.session, name]);
  }
}

export class SessionBlobs extends Shelf implements Blobs {
  constructor(
    database: Database,
    session: string,
    readonly outputDir: string,
  ) {
    super(database, session);
  }

  private copyOf(name: string): string {
    mkdirSync(this.outputDir, { recursive: true, mode: 0o700 });
    return join(this.outputDir, basename(name));
  }

  async spill() {
    const name = `output/${randomName()}.txt`;
    const path = this.copyOf(name);
    await writeFile(path, "", { mode: 0o600 });
    return {
      path,
      write: (chunk: Uint8Array) => appendFile(path, chunk),
      close: () => this.save(name, createReadStream(path, { highWaterMark: PART })),
    };
  }

  /** Brings the spilled output of earlier writers to this machine. */
  async fetchOutput(): Promise<void> {
    const select = "select name from sworn_blobs where session = $1 and part = 0 and name like 'output/%'";
    for (const { name } of (await this.database.query<{ name: string }>(select, [this.session])).rows)
      await writeFile(this.copyOf(name), this.stream(name), { mode: 0o600 });
  }

  override async remove(name: string): Promise<void> {
    await super.remove(name);
    if (name.startsWith("output/")) await rm(this.copyOf(name), { force: true });
  }
}
