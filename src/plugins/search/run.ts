import { SwornError, type ToolContext } from "../../plugin/index.ts";

const TIMEOUT_MS = 60_000;
export const MAX_TEXT = 12 * 1024;
const RIPGREP = ["--no-config", "--no-messages", "--hidden", "--no-require-git"];

const quote = (word: string) => `'${word.replaceAll("'", `'\\''`)}'`;

/** The path to search, relative to the root where it can be, so that results are short. Undefined if it is missing. */
export async function startOf(path: string, { workspace }: ToolContext): Promise<string | undefined> {
  const real = await workspace.resolve(path);
  if (!(await workspace.stat(real))) return undefined;
  return `${real}/`.startsWith(`${workspace.root}/`) ? `.${real.slice(workspace.root.length)}` : real;
}

/**
 * Runs ripgrep inside the workspace's walls: ours, else that machine's own, else the `plain` command.
 * `take` gets the output, and returns false once it has enough. Resolves to whether the search was complete.
 */
export async function runSearch(
  { ripgrep, plain }: { ripgrep: string[]; plain: string[] },
  take: (text: string) => boolean,
  { workspace, signal }: ToolContext,
): Promise<{ complete: boolean; failed: boolean }> {
  const ours = await import("@vscode/ripgrep").then(
    ({ rgPath }) => rgPath,
    () => "",
  );
  const command = `rg=${quote(ours)}; [ -x "$rg" ] || rg=$(type -P rg)
if [ -n "$rg" ]; then exec "$rg" ${[...RIPGREP, ...ripgrep].map(quote).join(" ")}; else exec ${plain.map(quote).join(" ")}; fi`;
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
  if (exit.ended === "timeout") throw new SwornError("limit", "The search took over a minute. Give a narrower path.");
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
