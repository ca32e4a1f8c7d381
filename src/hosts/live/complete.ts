// Completions for `/command` and `@file`.
import { fuzzyFilter } from "@earendil-works/pi-tui/dist/fuzzy.js";
import { oneLine, printable, type Session } from "../../plugin/index.ts";
import type { Completions } from "../view/live.ts";
import { commandsOf } from "./commands.ts";

const SHOWN = 50;
const MAX_LISTING = 16 * 2 ** 20;
/** Long enough for one name to be typed, and short enough that a new file soon appears. */
const LISTING_FRESH_MS = 10_000;
const LIST_FILES =
  "git ls-files -z --cached --others --exclude-standard 2>/dev/null || " +
  "find . \\( -name .git -o -name node_modules \\) -prune -o -type f -print0 2>/dev/null";

/** Inside the walls, so that a hidden file's name stays hidden and a remote workspace lists its own. */
async function listFiles({ main }: Session): Promise<string[]> {
  const chunks: Uint8Array[] = [];
  let size = 0;
  const enough = new AbortController();
  await main.workspace.exec(LIST_FILES, {
    signal: enough.signal,
    timeoutMs: 3000,
    onOutput(chunk) {
      chunks.push(chunk);
      size += chunk.length;
      if (size > MAX_LISTING) enough.abort();
    },
  });
  const paths = Buffer.concat(chunks).toString().split("\0").slice(0, -1);
  // A name with a control character or a quote cannot be written as a mention.
  return paths
    .filter((path) => printable(path) === path && !/["\n\t]/.test(path))
    .map((path) => path.replace(/^\.\//, ""));
}

/** A match in the file's own name comes first, then one in its path, and only then a scattered one. */
function bestFiles(paths: string[], query: string): string[] {
  const wanted = query.toLowerCase();
  const inName = (path: string) =>
    path
      .slice(path.lastIndexOf("/") + 1)
      .toLowerCase()
      .startsWith(wanted);
  const found = paths.filter((path) => path.toLowerCase().includes(wanted));
  if (!found.length) return fuzzyFilter(paths, query, (path) => path);
  const ranked = found.map((path) => ({ path, rank: path.length + (inName(path) ? 0 : 1000) }));
  return ranked.sort((a, b) => a.rank - b.rank).map(({ path }) => path);
}

export function completer(session: Session): (text: string) => Promise<Completions> {
  let listing: { at: number; paths: Promise<string[]> } | undefined;
  return async (text) => {
    if (/^\/[^\s/]*$/.test(text)) {
      // Enter takes the first of these, so a loose match would run a command that the user did not name.
      const items = commandsOf(session).flatMap(({ name, aliases = [], usage, description }) => {
        const word = [name, ...aliases].find((candidate) => candidate.startsWith(text.slice(1)));
        if (!word) return [];
        return { value: `/${word}`, label: oneLine(`/${word} ${usage ?? ""}`), description: oneLine(description) };
      });
      return { prefix: text, items };
    }
    const [prefix, quoted, bare] = /(?<=^|[\s(])@(?:"([^"\n]*)|(\S*))$/.exec(text.slice(-1000)) ?? [];
    if (!prefix) return { prefix: "", items: [] };
    if (!listing || Date.now() - listing.at > LISTING_FRESH_MS) {
      listing = { at: Date.now(), paths: listFiles(session).catch(() => []) };
    }
    const paths = bestFiles(await listing.paths, quoted ?? bare ?? "").slice(0, SHOWN);
    return {
      prefix,
      items: paths.map((path) => ({ value: path.includes(" ") ? `@"${path}"` : `@${path}`, label: path })),
    };
  };
}
