// JSON-RPC on stdin and stdout with one message a line, which any language can speak with no library.
import { Console } from "node:console";
import type { Readable, Writable } from "node:stream";
import { onInterrupt } from "../cli/signals.ts";

/** The largest image that a session takes fits, in base64. */
const MAX_LINE = 80 * 2 ** 20;
const NEWLINE = 0x0a;
const [PARSE_ERROR, INVALID_REQUEST] = [-32700, -32600];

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

/** A line that is too long is dropped as it arrives, and given as undefined. */
async function* linesOf(input: Readable): AsyncGenerator<string | undefined> {
  const decoder = new TextDecoder();
  let [pieces, size] = [[] as Buffer[], 0];
  const add = (piece: Buffer) => {
    size += piece.length;
    if (size <= MAX_LINE) pieces.push(piece);
  };
  const take = () => {
    const line = size > MAX_LINE ? undefined : decoder.decode(Buffer.concat(pieces));
    [pieces, size] = [[], 0];
    return line;
  };
  for await (let chunk of input as AsyncIterable<Buffer>) {
    for (let end = chunk.indexOf(NEWLINE); end >= 0; end = chunk.indexOf(NEWLINE)) {
      add(chunk.subarray(0, end));
      yield take();
      chunk = chunk.subarray(end + 1);
    }
    add(chunk);
  }
  yield take();
}

export function writeMessage({ output }: Stdio, message: object): void {
  output.write(`${JSON.stringify(message, (_, field) => (typeof field === "bigint" ? String(field) : field))}\n`);
}

/** Each message, until the input ends. Any other line is answered with an error, and the next is read. */
export async function* messagesIn(stdio: Stdio): AsyncGenerator<object> {
  const refuse = (code: number, message: string) =>
    void writeMessage(stdio, { jsonrpc: "2.0", id: null, error: { code, message } });

  function messageIn(line: string | undefined): object | undefined {
    if (line === undefined) return refuse(INVALID_REQUEST, "The line is over 80 MB. Send a smaller message.");
    if (!line.trim()) return;
    try {
      const message = JSON.parse(line);
      if (typeof message?.method === "string" || message?.result !== undefined || message?.error) return message;
      refuse(INVALID_REQUEST, "The line is not one JSON-RPC request, response or notification.");
    } catch {
      refuse(PARSE_ERROR, "The line is not JSON. Send one message a line.");
    }
  }

  try {
    for await (const line of linesOf(stdio.input)) {
      const message = messageIn(line);
      if (message) yield message;
    }
  } catch (error) {
    if (!stdio.input.destroyed) throw error;
  }
}
