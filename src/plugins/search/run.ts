import { posix } from "node:path";
import { codeOf, SwornError, type ToolContext } from "../../plugin/index.ts";
import { shellQuote } from "../../plugin/shells.ts";
import { isUnder } from "../../plugin/walls.ts";

const TIMEOUT_MS = 60_000;
const MAX_TEXT = 12 * 1024;
const RIPGREP = ["--no-config", "--no-messages", "--hidden", "--no-require-git"];

/** The path to search, relative to the root where it can be, so that results are short. Undefined if it is missing. */
export async function startOf(path: string, { workspace }: ToolContext): Promise<string | undefined> {
  const real = await workspace.resolve(path);
  if (!(await workspace.stat(real))) return undefined;
  return `${real}/`.startsWith(`${workspace.root}/`) ? `.${real.slice(workspace.root.length)}` : real;
}

interface Search {
  start: string;
  ripgrep: string[];
  plain: string[];
  walk(code: typeof import("./walk.ts")): AsyncIterable<string>;
}

type Outcome = { complete: boolean; failed: boolean };
const tooLong = () => new SwornError("limit", "The search took over a minute. Give a narrower path.");

/** Where the workspace refuses commands, or has mounts that they do not see, it goes through the files itself. */
export async function runSearch(
  search: Search,
  take: (text: string) => boolean,
  context: ToolContext,
): Promise<Outcome> {
  const { root, traits: { commands, mounts = [] } = {} } = context.workspace;
  const start = posix.resolve(root, search.start);
  if (commands !== "none" && !mounts.some((mount) => isUnder(mount, start) || isUnder(start, mount)))
    try {
      return await runCommand(search, take, context);
    } catch (error) {
      if (!commands || codeOf(error) !== "denied") throw error;
    }
  const deadline = Date.now() + TIMEOUT_MS;
  for await (const text of search.walk(await import("./walk.ts"))) {
    context.signal.throwIfAborted();
    if (Date.now() > deadline) throw tooLong();
    if (!take(text)) return { complete: false, failed: false };
  }
  return { complete: true, failed: false };
}

/**
 * Runs ripgrep inside the workspace's walls: ours, else that machine's own, else the `plain` command.
 * `take` gets the output, and returns false once it has enough. Resolves to whether the search was complete.
 */
async function runCommand(
  { ripgrep, plain }: Search,
  take: (text: string) => boolean,
  { workspace, signal }: ToolContext,
): Promise<Outcome> {
  const ours = await import("@vscode/ripgrep").then(
    ({ rgPath }) => rgPath,
    () => "",
  );
  const command = `rg=${shellQuote(ours)}; [ -x "$rg" ] || rg=$(type -P rg)
if [ -n "$rg" ]; then exec "$rg" ${[...RIPGREP, ...ripgrep].map(shellQuote).join(" ")}; else exec ${plain.map(shellQuote).join(" ")}; fi`;
  const enough = new AbortController();
  const decoder = new TextDecoder();
  const exit = await workspace.exec(command, {
    signal: AbortSignal.any([signal, enough.signal]),
    timeoutMs: TIMEOUT_MS,
    onOutput(chunk) {
      if (!enough.signal.aborted && !take(decoder.decode(chunk, { stream: true }))) enough.abort();
    },
  });
  signal.throwIfAborted();
  if (exit.ended === "timeout") throw tooLong();
  if (exit.ended === "exit" && exit.code > 2) {
    throw new SwornError("unavailable", `The search ended with status ${exit.code}. It needs rg, or grep and find.`);
  }
  return { complete: !enough.signal.aborted, failed: exit.ended === "exit" && exit.code === 2 };
}

/** Whole lines up to the cap, and a word about the rest. */
export function capped(text: string, complete: boolean, rest: string): string {
  if (complete && text.length <= MAX_TEXT) return text;
  const end = text.lastIndexOf("\n", MAX_TEXT);
  return `${text.slice(0, end < 0 ? MAX_TEXT : end)}\n[${rest}]`;
}
