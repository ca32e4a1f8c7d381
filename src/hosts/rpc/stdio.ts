import { Console } from "node:console";
import type { Readable, Writable } from "node:stream";
import { onInterrupt } from "../cli/signals.ts";

export interface Stdio {
  input: Readable;
  output: Writable;
}

/** Gives stdin and stdout to a protocol. A signal, or a reader that has gone, closes the input. */
export function takeStdio(): Stdio {
  const { stdin: input, stdout: output } = process;
  // What a plugin logs must not land among the messages.
  Object.assign(console, new Console(process.stderr));
  onInterrupt(() => input.destroy());
  output.on("error", () => input.destroy());
  return { input, output };
}
