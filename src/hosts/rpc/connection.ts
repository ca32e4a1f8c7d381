// The library's connection over Sworn's lines. Its own framing is that of language servers.
import { AbstractMessageReader, AbstractMessageWriter, createMessageConnection, Message } from "vscode-jsonrpc/node";
import { messagesIn, type Stdio, writeMessage } from "./stdio.ts";

export function connectionOn(stdio: Stdio) {
  let deliver = (_: Message) => {};
  const unanswered = new Set<unknown>();
  let onAnswered = () => {};

  class Reader extends AbstractMessageReader {
    listen(callback: typeof deliver) {
      deliver = callback;
      return { dispose() {} };
    }
  }
  class Writer extends AbstractMessageWriter {
    async write(message: Message) {
      writeMessage(stdio, message);
      if (Message.isResponse(message) && unanswered.delete(message.id) && !unanswered.size) onAnswered();
    }
    end() {}
  }

  const connection = createMessageConnection(new Reader(), new Writer());
  return {
    connection,
    /** Hands each message to the connection, until the input ends. */
    async read() {
      connection.listen();
      for await (const message of messagesIn(stdio) as AsyncIterable<Message>) {
        if (Message.isRequest(message)) unanswered.add(message.id);
        deliver(message);
      }
    },
    /** Resolves once every request so far has its response, and that is written. */
    async answered() {
      if (unanswered.size) await new Promise<void>((resolve) => (onAnswered = resolve));
      await new Promise((resolve) => stdio.output.write("", resolve));
    },
  };
}
