import { randomBytes } from "node:crypto";
import * as fs from "node:fs";
import { join } from "node:path";
import { type Blobs, SwornError } from "../../plugin/index.ts";
import { FileWriter } from "./writer.ts";

export function fileBlobs(base: string): Blobs {
  const pathOf = (name: string) => {
    // Names come from records, which may be a stranger's.
    if (/^(blobs|output)\/[\w-]+(\.txt)?$/.test(name)) return join(base, name);
    throw new SwornError("not_found", `"${name}" is not the name of a stored file.`);
  };

  const create = (name: string) => new FileWriter(name, pathOf(name));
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
