export * from "./blobs.ts";
export * from "./lines.ts";
export * from "./note.ts";
export * from "./primitives.ts";
export * from "./proofs.ts";
export * from "./record.ts";
export * from "./tree.ts";
