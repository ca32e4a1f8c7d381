// Inclusion and consistency proofs (RFC 6962, 2.1.1 and 2.1.2). Each is proved and checked along the same path.
import { type Primitives, sameBytes } from "./primitives.ts";
import { nodeHash } from "./tree.ts";

/** The root of the leaves from `start` up to, and without, `end`. */
export type HashAt = (start: number, end: number) => Uint8Array;

/** A subtree beside the path, and the side that it is on. */
type Sibling = { start: number; end: number; left: boolean };

/** The largest power of two below `size`. */
function split(size: number): number {
  let half = 1;
  while (half * 2 < size) half *= 2;
  return half;
}

/** Full subtrees are hashed once, so `leafHashes` may grow and each later proof stays cheap. */
export function hashesOf(primitives: Primitives, leafHashes: readonly Uint8Array[]): HashAt {
  const full = new Map<string, Uint8Array>();
  return function hashAt(start, end): Uint8Array {
    if (end === start) return primitives.sha256("");
    if (end === start + 1) return leafHashes[start] as Uint8Array;
    const half = split(end - start);
    const key = `${start}-${end}`;
    const hash = full.get(key) ?? nodeHash(primitives, hashAt(start, start + half), hashAt(start + half, end));
    if (half >= 16 && start + 2 * half === end) full.set(key, hash);
    return hash;
  };
}

/** Walks from the root towards `leaf` until `arrived`. The siblings come back lowest first, as in a proof. */
function descend(leaf: number, size: number, arrived: (start: number, end: number) => boolean) {
  const siblings: Sibling[] = [];
  let [start, end] = [0, size];
  while (!arrived(start, end)) {
    const middle = start + split(end - start);
    const left = leaf >= middle;
    siblings.unshift(left ? { start, end: middle, left } : { start: middle, end, left });
    if (left) start = middle;
    else end = middle;
  }
  return { siblings, start, end };
}

const isLeafOf = (leaf: number, size: number) =>
  Number.isSafeInteger(leaf) && Number.isSafeInteger(size) && leaf >= 0 && leaf < size;
const toLeaf = (leaf: number, size: number) => descend(leaf, size, (start, end) => end === start + 1);
const toEdge = (oldSize: number, size: number) => descend(oldSize - 1, size, (_, end) => end === oldSize);
const areHashes = (hashes: readonly Uint8Array[]) => hashes.every((hash) => hash.length === 32);

export function proveInclusion(leaf: number, size: number, hashAt: HashAt): Uint8Array[] {
  if (!isLeafOf(leaf, size)) throw new RangeError(`A tree of ${size} leaves has no leaf ${leaf}.`);
  return toLeaf(leaf, size).siblings.map(({ start, end }) => hashAt(start, end));
}

export interface TreeHead {
  size: number;
  root: Uint8Array;
}

export function checkInclusion(
  primitives: Primitives,
  leaf: { index: number; hash: Uint8Array },
  tree: TreeHead,
  proof: readonly Uint8Array[],
): boolean {
  if (!isLeafOf(leaf.index, tree.size) || !areHashes([leaf.hash, ...proof])) return false;
  const { siblings } = toLeaf(leaf.index, tree.size);
  if (siblings.length !== proof.length) return false;
  const root = proof.reduce(
    (hash, sibling, at) =>
      siblings[at]?.left ? nodeHash(primitives, sibling, hash) : nodeHash(primitives, hash, sibling),
    leaf.hash,
  );
  return sameBytes(root, tree.root);
}

/** From size 0 the proof is empty, as the witness protocol has it. */
export function proveConsistency(oldSize: number, size: number, hashAt: HashAt): Uint8Array[] {
  if (oldSize === 0) return [];
  if (!isLeafOf(oldSize - 1, size)) throw new RangeError(`A tree of ${size} leaves never had ${oldSize}.`);
  const { siblings, start, end } = toEdge(oldSize, size);
  // A subtree that starts at 0 is the old tree itself, whose root the checker has.
  return [...(start === 0 ? [] : [{ start, end }]), ...siblings].map(({ start, end }) => hashAt(start, end));
}

/** False from size 0, since that proves nothing. A witness must allow for it by itself. */
export function checkConsistency(
  primitives: Primitives,
  old: TreeHead,
  tree: TreeHead,
  proof: readonly Uint8Array[],
): boolean {
  if (!isLeafOf(old.size - 1, tree.size)) return false;
  if (old.size === tree.size) return proof.length === 0 && sameBytes(old.root, tree.root);
  const { siblings, start } = toEdge(old.size, tree.size);
  const [first, ...rest] = start === 0 ? [old.root, ...proof] : proof;
  if (!first || rest.length !== siblings.length || !areHashes([first, ...rest])) return false;
  let [oldRoot, root] = [first, first];
  for (const [at, sibling] of rest.entries()) {
    const left = siblings[at]?.left;
    if (left) oldRoot = nodeHash(primitives, sibling, oldRoot);
    root = left ? nodeHash(primitives, sibling, root) : nodeHash(primitives, root, sibling);
  }
  return sameBytes(oldRoot, old.root) && sameBytes(root, tree.root);
}
