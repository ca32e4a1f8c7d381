import type { Exit } from "../core/index.ts";
import type { ToolContext } from "./tool.ts";

/** A command that `bash` started and no longer waits for. It has no deadline now, and ends with the workspace. */
export interface RunningCommand {
  command: string;
  /** Rejects if the sandbox could not start. */
  exited: Promise<Exit>;
  /** Ends it and all that it started. */
  kill(): Promise<void>;
}

export interface Jobs {
  /** Takes a command over. `onOutput` gets its further output, unmasked; `note` tells the model how to follow it. */
  adopt(
    running: RunningCommand,
    context: ToolContext,
  ): { note: string; onOutput(chunk: Uint8Array): void | Promise<void> };
}

declare module "./parts.ts" {
  interface Seams {
    jobs: Jobs;
  }
}
