// JSON-RPC with one message a line, which any language can speak with no library.
import type { Readable } from "node:stream";
import {
  AbstractMessageReader,
  AbstractMessageWriter,
  createMessageConnection,
  ErrorCodes,
  Message,
  type MessageConnection,
} from "vscode-jsonrpc/node";
import type { Stdio } from "./stdio.ts";

/** The largest image that a session takes fits, in base64. */
const MAX_LINE = 80 * 2 ** 20;
const NEWLINE = 0x0a;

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

export interface Lines {
  connection: MessageConnection;
  /** Hands each message to the connection, until the input ends. */
  read(): Promise<void>;
  /** Resolves once every request so far has its response, and that is written. */
  answered(): Promise<void>;
}

export function lines({ input, output }: Stdio): Lines {
  let deliver = (_: Message) => {};
  const unanswered = new Set<unknown>();
  let onAnswered = () => {};
  const write = (message: object) =>
    output.write(`${JSON.stringify(message, (_, field) => (typeof field === "bigint" ? String(field) : field))}\n`);
  const refuse = (code: number, message: string) => write({ jsonrpc: "2.0", id: null, error: { code, message } });

  class Reader extends AbstractMessageReader {
    listen(callback: typeof deliver) {
      deliver = callback;
      return { dispose() {} };
    }
  }
  class Writer extends AbstractMessageWriter {
    async write(message: Message) {
      write(message);
      if (Message.isResponse(message) && unanswered.delete(message.id) && !unanswered.size) onAnswered();
    }
    end() {}
  }

  function receive(line: string | undefined): unknown {
    if (line === undefined) return refuse(ErrorCodes.InvalidRequest, "The line is over 80 MB. Send a smaller message.");
    if (!line.trim()) return;
    let message: Message;
    try {
      message = JSON.parse(line);
    } catch {
      return refuse(ErrorCodes.ParseError, "The line is not JSON. Send one message a line.");
    }
    if (Message.isRequest(message)) unanswered.add(message.id);
    else if (!Message.isResponse(message) && !Message.isNotification(message))
      return refuse(ErrorCodes.InvalidRequest, "The line is not one JSON-RPC request, response or notification.");
    return deliver(message);
  }

  const connection = createMessageConnection(new Reader(), new Writer());
  return {
    connection,
    async read() {
      connection.listen();
      try {
        for await (const line of linesOf(input)) receive(line);
      } catch (error) {
        if (!input.destroyed) throw error;
      }
    },
    async answered() {
      if (unanswered.size) await new Promise<void>((resolve) => (onAnswered = resolve));
      await new Promise((resolve) => output.write("", resolve));
    },
  };
}
