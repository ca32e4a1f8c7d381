// Keeps the outcome of work on a file's exact bytes, so that the next start need not load the code that does it.
import { readFileSync, statSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { replaceFile } from "../plugin/own-file.ts";
import type { Paths } from "../plugin/paths.ts";
import { primitives } from "../plugin/primitives.ts";

export const digestOf = (data: string | Uint8Array): string => Buffer.from(primitives.sha256(data)).toString("hex");

/** Each `name` has one slot, so the cache does not grow as a file is edited. */
export function memo<T>(paths: Paths, name: string, bytes: Uint8Array): { value?: T; keep(value: T): T } {
  const build = `${import.meta.url} ${statSync(fileURLToPath(import.meta.url)).mtimeMs}`;
  const key = `${build} ${digestOf(bytes)}`;
  const file = join(paths.cache, "checked", digestOf(name).slice(0, 32));
  const keep = (value: T) => {
    try {
      replaceFile(file, JSON.stringify({ key, value }));
    } catch {} // Without a cache, the next start is only slower.
    return value;
  };
  try {
    const kept = JSON.parse(readFileSync(file, "utf8"));
    return { value: kept.key === key ? kept.value : undefined, keep };
  } catch {
    return { keep };
  }
}
