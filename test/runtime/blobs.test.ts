import { createHash, randomBytes } from "node:crypto";
import { readFileSync } from "node:fs";
import fc from "fast-check";
import { expect, test } from "vitest";
import { fileBlobs } from "../../src/plugins/store/blobs.ts";
import { scratch } from "../support/index.ts";

const MB = 2 ** 20;

test("a blob holds its bytes in order, however its pieces fall on the blocks", async () => {
  const blobs = fileBlobs(scratch().root);
  const source = randomBytes(16 * MB);
  const sizes = fc.array(fc.constantFrom(0, 1, 4097, MB - 1, MB, MB + 1, 2 * MB + 5), { maxLength: 6 });
  const property = fc.asyncProperty(sizes, async (pieces) => {
    const writer = await blobs.spill();
    let size = 0;
    for (const length of pieces) {
      await writer.write(source.subarray(size, size + length));
      size += length;
    }
    const whole = source.subarray(0, size);
    const ref = await writer.close();
    expect(ref).toMatchObject({ size, sha256: createHash("sha256").update(whole).digest("base64") });
    expect(readFileSync(writer.path).equals(whole)).toBe(true);
    await blobs.remove(ref.blob);
  });
  await fc.assert(property, { seed: 1, numRuns: 40 });
});
