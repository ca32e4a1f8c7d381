// The Merkle tree of RFC 6962. Distinct prefixes stop a leaf from posing as a branch (2.1).
import { concat, type Data, type Primitives } from "./primitives.ts";

const NODE = Uint8Array.from({ length: 65 }, () => 1);

export const leafHash = (primitives: Primitives, leaf: Data): Uint8Array =>
  primitives.sha256(typeof leaf === "string" ? `\x00${leaf}` : concat(Uint8Array.of(0), leaf));

export function nodeHash(primitives: Primitives, left: Uint8Array, right: Uint8Array): Uint8Array {
  NODE.set(left, 1);
  NODE.set(right, 33);
  return primitives.sha256(NODE);
}

/** A growing tree that keeps only the roots of its full subtrees, the largest first. */
export class Tree {
  constructor(
    private readonly primitives: Primitives,
    public size = 0,
    readonly frontier: Uint8Array[] = [],
  ) {}

  push(leaf: Data): void {
    let hash = leafHash(this.primitives, leaf);
    for (let below = this.size++; below % 2 === 1; below = Math.floor(below / 2)) {
      hash = nodeHash(this.primitives, this.frontier.pop() as Uint8Array, hash);
    }
    this.frontier.push(hash);
  }

  root(): Uint8Array {
    if (this.size === 0) return this.primitives.sha256("");
    return this.frontier.reduceRight((right, left) => nodeHash(this.primitives, left, right));
  }
}
