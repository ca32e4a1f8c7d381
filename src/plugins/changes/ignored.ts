// Which of the files that stay out of the record are worth a copy: what is ignored, or is too large for it.
import { opendirSync } from "node:fs";
import { ALWAYS } from "./rules.ts";

/** Only an ignored name is held against these, so a tracked `build/` is still covered. */
const GENERATED_FOLDER =
  /^(dist|build|_build|out|target|obj|coverage|htmlcov|vendor|venv|Pods|DerivedData|logs?|\.(next|nuxt|svelte-kit|turbo|gradle|tox|terraform)|.*(cache|\.egg-info))$/i;
const GENERATED_FILE = /\.(log|o|obj|a|so|dylib|dll|exe|class|py[co]|tsbuildinfo|sw[op]|DS_Store|coverage|\w*cache)$/i;

export const isGenerated = (name: string, isFolder: boolean): boolean =>
  ALWAYS.test(name) || (isFolder ? GENERATED_FOLDER : GENERATED_FILE).test(name);

const FOLDER_ENTRIES = 500;
const ALL_ENTRIES = 5_000;

/** Says of each ignored folder whether it is small enough to look into. One snapshot's questions share a bound. */
export function smallFolders(): (path: string) => boolean {
  let left = ALL_ENTRIES;
  return (top) => {
    const floor = Math.max(0, left - FOLDER_ENTRIES);
    const folders = [top];
    try {
      for (const folder of folders) {
        // Unlike a listing, this can stop early in a folder of a million files.
        const entries = opendirSync(folder);
        for (let entry = entries.readSync(); entry && --left >= floor; entry = entries.readSync())
          if (entry.isDirectory() && !isGenerated(entry.name, true)) folders.push(`${folder}/${entry.name}`);
        entries.closeSync();
        if (left < floor) return false;
      }
      return true;
    } catch {
      return false;
    }
  };
}

/** A small file is charged this much, which bounds their number too. */
export const chargeFor = (size: number): number => Math.max(size, 64 * 2 ** 10);

/** Those that fit in the room. The small and the near go first, so that a `.env` never gives way to a data set. */
export function fitting<T extends { path: string; status: { size: number } }>(files: T[], room: number): T[] {
  const rank = ({ path, status }: T) => chargeFor(status.size) + path.split("/").length;
  let left = room;
  return files
    .toSorted((a, b) => rank(a) - rank(b))
    .filter(({ status }) => {
      left -= chargeFor(status.size);
      return left >= 0;
    });
}
