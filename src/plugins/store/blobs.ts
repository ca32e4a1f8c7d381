import { randomBytes } from "node:crypto";
import * as fs from "node:fs";
import { dirname, join } from "node:path";
import { promisify } from "node:util";
import { makeFolder, syncData, syncFolders } from "../../plugin/disk.ts";
import { type Blobs, type BlobWriter, messageOf, primitives, SwornError } from "../../plugin/index.ts";

const SYNC_EVERY = 8 * 2 ** 20;
const writeFile = promisify(fs.writeFile);

export function fileBlobs(base: string): Blobs {
  const pathOf = (name: string) => {
    // Names come from records, which may be a stranger's.
    if (/^(blobs|output)\/[\w-]+(\.txt)?$/.test(name)) return join(base, name);
    throw new SwornError("not_found", `"${name}" is not the name of a stored file.`);
  };

  function create(name: string): BlobWriter {
    const path = pathOf(name);
    const newEntries = makeFolder(dirname(path));
    const file = fs.openSync(path, "wx", 0o600);
    const hasher = primitives.hasher();
    let size = 0;
    let failure: unknown;
    let syncing: Promise<unknown> = Promise.resolve();
    return {
      path,
      async write(chunk) {
        if (failure) throw failure;
        // The disk and the hash work at once, and most of a long output is durable before it ends.
        const written = writeFile(file, chunk);
        hasher.update(chunk);
        if ((size % SYNC_EVERY) + chunk.length >= SYNC_EVERY) {
          syncing = syncing.then(() => syncData(file));
          syncing.catch(() => {}); // close reports it
        }
        size += chunk.length;
        await written.catch(async (error) => {
          // Half a file is of no use, and a full disk needs the room for the record.
          if (failure) throw failure;
          const what = `Cannot store data in ${dirname(path)} (${messageOf(error)}).`;
          failure = new SwornError("limit", `${what} The work may be partly done. Free some disk space.`, {
            cause: error,
          });
          fs.rmSync(path, { force: true });
          await syncing.catch(() => {});
          fs.closeSync(file);
          throw failure;
        });
      },
      async close() {
        if (failure) throw failure;
        const synced = syncing.then(() => syncData(file)).finally(() => fs.closeSync(file));
        await Promise.all([synced, syncFolders(newEntries)]);
        return { blob: name, size, sha256: primitives.toBase64(hasher.digest()) };
      },
    };
  }

  const randomName = () => randomBytes(8).toString("hex");
  return {
    outputDir: join(base, "output"),
    spill: async () => create(`output/${randomName()}.txt`),
    async put(bytes) {
      const writer = create(`blobs/${randomName()}`);
      await writer.write(bytes);
      return writer.close();
    },
    async *stream(name) {
      if (!fs.existsSync(pathOf(name)))
        throw new SwornError("not_found", `The stored file ${pathOf(name)} is missing.`);
      yield* fs.createReadStream(pathOf(name), { highWaterMark: 2 ** 20 });
    },
    remove: async (name) => fs.rmSync(pathOf(name), { force: true }),
  };
}
