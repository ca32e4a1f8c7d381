// Searching through the file methods alone, where no command may run. It prints what ripgrep would.
import { posix } from "node:path";
import { createContext, Script } from "node:vm";
import picomatch from "picomatch";
import { gather } from "../../plugin/bytes.ts";
import { codeOf, messageOf, SwornError, type Workspace } from "../../plugin/index.ts";

const SKIPPED = new Set([".git", "node_modules"]);
const MAX_FILE = 8 * 2 ** 20;
const MAX_COLUMNS = 400;
const MATCH_MS = 2000;

function skipIfUnreadable(error: unknown): undefined {
  if (!["denied", "not_found", "limit"].includes(codeOf(error) ?? "")) throw error;
}

async function* filesUnder(workspace: Workspace, folder: string): AsyncGenerator<string> {
  for (const { name, type } of (await workspace.list(folder).catch(skipIfUnreadable)) ?? []) {
    const path = `${folder.replace(/\/$/, "")}/${name}`;
    if (type === "file") yield path;
    else if (type === "directory" && !SKIPPED.has(name)) yield* filesUnder(workspace, path);
  }
}

export async function* listFiles(workspace: Workspace, start: string): AsyncGenerator<string> {
  for await (const path of filesUnder(workspace, start)) yield `${path}\n`;
}

export interface Query {
  pattern: string;
  glob?: string;
  ignoreCase?: boolean;
  literal?: boolean;
  context?: number;
  filesOnly?: boolean;
}

/** Returns the function that tells which lines match. A pattern can backtrack for hours, hence the script's deadline. */
function matcher({ pattern, literal, ignoreCase }: Query): (lines: string[]) => boolean[] {
  const [script, scope] = [new Script("lines.map((line) => expression.test(line))"), createContext()];
  const source = literal ? pattern.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&") : pattern;
  return (lines) => {
    try {
      Object.assign(scope, { lines, expression: new RegExp(source, ignoreCase ? "i" : "") });
      return script.runInContext(scope, { timeout: MATCH_MS });
    } catch (error) {
      throw new SwornError("invalid", `${messageOf(error)}\nFix the pattern, or set \`literal\`.`);
    }
  };
}

function excerpt(lines: string[], hits: boolean[], around: number): string {
  const shown: string[] = [];
  let last = -1;
  for (const [hit, isHit] of hits.entries()) {
    if (!isHit) continue;
    if (around && last >= 0 && hit - around > last + 1) shown.push("--");
    for (let at = Math.max(last + 1, hit - around); at <= hit + around && at < lines.length; last = at++)
      shown.push(`${at + 1}${hits[at] ? ":" : "-"}${lines[at]?.slice(0, MAX_COLUMNS)}`);
  }
  return shown.join("\n");
}

/** Yields for every file, if only nothing, so that the caller can stop it. */
export async function* grepFiles(workspace: Workspace, start: string, query: Query): AsyncGenerator<string> {
  const { glob, context = 0, filesOnly } = query;
  const match = matcher(query);
  const isWanted = picomatch(glob?.replace(/^\.\//, "") || "**", { dot: true, basename: !glob?.includes("/") });
  const isFile = (await workspace.stat(start))?.type === "file";
  let gap = "";
  for await (const path of isFile ? [start] : filesUnder(workspace, start)) {
    yield "";
    if (!isFile && !isWanted(posix.normalize(path))) continue;
    const bytes = await gather(workspace.read(path), MAX_FILE, path).catch((error) =>
      codeOf(error) === "limit" ? null : skipIfUnreadable(error),
    );
    if (bytes === null) {
      yield `${filesOnly ? "" : gap}[Over 8 MB, so not searched: ${posix.normalize(path)}]\n`;
      gap = "\n";
    }
    if (!bytes || bytes.includes(0)) continue;
    const lines = new TextDecoder()
      .decode(bytes)
      .replace(/\r?\n$/, "")
      .split(/\r?\n/);
    const hits = match(lines);
    if (!hits.includes(true)) continue;
    yield filesOnly ? `${path}\n` : `${gap}${path}\n${excerpt(lines, hits, context)}\n`;
    gap = "\n";
  }
}
