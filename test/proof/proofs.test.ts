import { existsSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { primitives } from "../../src/plugin/primitives.ts";
import * as proof from "../../src/proof/index.ts";

const SIZE = 33;
const leaves = Array.from({ length: SIZE }, (_, index) => proof.leafHash(primitives, `leaf ${index}`));
const hashAt = proof.hashesOf(primitives, leaves);
const head = (size: number) => ({ size, root: hashAt(0, size) });

/** The proof with each hash changed in turn, with one more, and with one fewer. */
const corruptions = (hashes: Uint8Array[]) => [
  ...hashes.map((hash, at) => hashes.with(at, hash.with(7, hash[7] ^ 1))),
  [...hashes, leaves[0]],
  ...(hashes.length ? [hashes.slice(1)] : []),
];

test("the growing tree and the stored one have the same roots", () => {
  const tree = new proof.Tree(primitives);
  for (let size = 0; size <= SIZE; tree.push(`leaf ${size++}`)) expect(tree.root()).toEqual(hashAt(0, size));
});

test("every leaf of every small tree is proved, and no corrupt proof passes", () => {
  for (let size = 1; size <= SIZE; size++) {
    for (let index = 0; index < size; index++) {
      const hashes = proof.proveInclusion(index, size, hashAt);
      const check = (given: Uint8Array[], at = index) =>
        proof.checkInclusion(primitives, { index: at, hash: leaves[index] }, head(size), given);
      expect(check(hashes)).toBe(true);
      expect(check(hashes, index + 1) || corruptions(hashes).some((bad) => check(bad))).toBe(false);
    }
  }
});

test("every small tree is proved to extend every smaller one, and no corrupt proof passes", () => {
  for (let size = 1; size <= SIZE; size++) {
    for (let old = 1; old <= size; old++) {
      const hashes = proof.proveConsistency(old, size, hashAt);
      const check = (given: Uint8Array[], from = head(old)) =>
        proof.checkConsistency(primitives, from, head(size), given);
      expect(check(hashes)).toBe(true);
      expect(check(hashes, { size: old, root: leaves[1] }) || corruptions(hashes).some((bad) => check(bad))).toBe(
        false,
      );
    }
  }
});

const vectors = join(process.env.SWORN_VECTORS ?? "../shared/vectors", "rfc6962");

describe.runIf(existsSync(vectors))("the vectors of transparency-dev/merkle", () => {
  const bytes = (text: string | null) => Buffer.from(text ?? "", "base64");
  const checks = {
    inclusion: (v: any, hashes: Uint8Array[]) =>
      proof.checkInclusion(
        primitives,
        { index: v.leafIdx, hash: bytes(v.leafHash) },
        { size: v.treeSize, root: bytes(v.root) },
        hashes,
      ),
    consistency: (v: any, hashes: Uint8Array[]) =>
      proof.checkConsistency(
        primitives,
        { size: v.size1, root: bytes(v.root1) },
        { size: v.size2, root: bytes(v.root2) },
        hashes,
      ),
  };
  test.each(["inclusion", "consistency"] as const)("%s", (kind) => {
    const files = readdirSync(join(vectors, kind), { recursive: true, encoding: "utf8" }).filter((name) =>
      name.endsWith(".json"),
    );
    expect(files.length).toBeGreaterThan(0);
    for (const file of files) {
      const vector = JSON.parse(readFileSync(join(vectors, kind, file), "utf8"));
      expect(checks[kind](vector, (vector.proof ?? []).map(bytes)), file).toBe(!vector.wantErr);
    }
  });
});
