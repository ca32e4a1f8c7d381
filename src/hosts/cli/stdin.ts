import { fstatSync } from "node:fs";
import { SwornError } from "../../core/errors.ts";
import { warn } from "./output.ts";

const MAX_BYTES = 16 * 2 ** 20;
const SILENCE_MS = 3_000;

/** What was piped in, if anything. */
export async function pipedText(): Promise<string> {
  const stdin = fstatSync(0);
  if (stdin.isCharacterDevice()) return "";
  // A parent program often leaves a socket open and writes nothing. A shell's pipe always means input.
  const silence = setTimeout(() => {
    warn(stdin.isSocket() ? "Nothing came on stdin, so it is left unread." : "Waiting for stdin to end.");
    if (stdin.isSocket()) process.stdin.push(null);
  }, SILENCE_MS);
  const chunks: Buffer[] = [];
  let size = 0;
  for await (const chunk of process.stdin) {
    clearTimeout(silence);
    size += chunk.length;
    if (size > MAX_BYTES)
      throw new SwornError("usage", "Stdin is over 16 MB. Save it as a file, and name that in the prompt.");
    chunks.push(chunk);
  }
  clearTimeout(silence);
  return new TextDecoder().decode(Buffer.concat(chunks));
}
