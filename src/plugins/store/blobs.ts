import { randomBytes } from "node:crypto";
import * as fs from "node:fs";
import { dirname, join } from "node:path";
import { makeFolder, syncData, syncFolders, writeAll } from "../../plugin/disk.ts";
import { type Blobs, type BlobWriter, primitives, SwornError } from "../../plugin/index.ts";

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
    return {
      path,
      async write(chunk) {
        writeAll(file, chunk);
        hasher.update(chunk);
        size += chunk.length;
      },
      async close() {
        await Promise.all([syncData(file), syncFolders(newEntries)]).finally(() => fs.closeSync(file));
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
      await writer.write(bytes).catch(async (error) => {
        fs.rmSync(writer.path);
        await writer.close();
        throw error;
      });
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
