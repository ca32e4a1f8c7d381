import type { Workspace } from "../../plugin/index.ts";

const RESPELLINGS: ((path: string) => string)[] = [
  (path) => path.replace(/^@/, ""),
  // macOS puts a narrow space and curly apostrophes in the names of screenshots.
  (path) => path.replace(/ (?=[AP]M\b)/gi, "\u202f"),
  (path) => path.replaceAll("'", "’"),
  (path) => path.normalize("NFD"),
  (path) => path.normalize("NFC"),
];

/** The path as written, unless nothing is there and a look-alike of it exists. */
export async function existingSpelling(path: string, workspace: Workspace): Promise<string> {
  const spellings = new Set([path]);
  for (const respell of RESPELLINGS) for (const known of [...spellings]) spellings.add(respell(known));
  if (spellings.size === 1) return path;
  for (const spelling of spellings) {
    if (spelling && (await workspace.stat(spelling).catch(() => true))) return spelling;
  }
  return path;
}
