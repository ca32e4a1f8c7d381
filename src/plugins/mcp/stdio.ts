// The library's own stdio transport stops only the process that it started, and a launcher's child would live on.
import { resolve } from "node:path";
import { type JSONRPCMessage, ReadBuffer, serializeMessage, type Transport } from "@modelcontextprotocol/client";
import type { Host, Process } from "../../plugin/index.ts";
import { atMost, inFolder, keepStderr, startOutside, windDown } from "../../plugin/outside.ts";
import type { ServerConfig } from "./config.ts";

const MAX_MESSAGE = 128 * 2 ** 20;
/** How long a server has to exit by itself once its input is closed, and its pipes to empty once it has exited. */
const GRACE_MS = 300;

export class StdioTransport implements Transport {
  onclose?: () => void;
  onerror?: (error: Error) => void;
  onmessage?: (message: JSONRPCMessage) => void;
  /** Why the server is gone, once it is. */
  ended?: string;
  /** The end of what it has written there. The library knows a stdio transport by this and `pid`. */
  stderr = "";
  readonly pid = null;
  private child?: Process;
  private hasSpoken = false;

  constructor(
    private readonly config: ServerConfig,
    private readonly host: Host,
  ) {}

  async start(): Promise<void> {
    const { command = "", args, cwd = ".", env } = this.config;
    const child = startOutside(this.host, inFolder(resolve(this.host.cwd, cwd), [command, ...args]), env);
    this.child = child;
    const reading = Promise.all([this.readMessages(child), keepStderr(child, this)]).catch((error) => {
      this.ended = `its output could not be read: ${error.message}`;
      return child.kill();
    });
    void child.exited.then(async (status) => {
      await atMost(GRACE_MS, reading);
      this.ended ??= `it exited with status ${status}${this.stderr && `: ${this.stderr}`}`;
      this.onclose?.();
    });
  }

  private async readMessages(child: Process): Promise<void> {
    const buffer = new ReadBuffer({ maxBufferSize: MAX_MESSAGE });
    for await (const chunk of child.stdout) {
      try {
        buffer.append(chunk as Buffer);
      } catch {
        throw new Error("it sent a message of over 128 MB");
      }
      for (;;) {
        try {
          const message = buffer.readMessage();
          if (!message) break;
          this.hasSpoken = true;
          this.onmessage?.(message);
        } catch (error) {
          this.onerror?.(error as Error); // Many servers log to stdout. Such a line is passed over.
        }
      }
    }
  }

  /** A write fails when the server has gone, and its exit then says why. */
  async send(message: JSONRPCMessage): Promise<void> {
    await this.child?.write(serializeMessage(message)).catch(() => {});
  }

  async close(): Promise<void> {
    if (this.child) await windDown(this.child, this.hasSpoken ? GRACE_MS : 0);
  }
}
