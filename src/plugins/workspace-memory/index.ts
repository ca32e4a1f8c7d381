import type { BlobRef, Plugin } from "../../plugin/index.ts";

export interface MemoryOptions {
  /** `/workspace` by default. */
  root?: string;
  /** What each session starts with, by paths from the root. */
  files?: Record<string, string | Uint8Array>;
  /** Tells it apart in the record, where a session has several. */
  name?: string;
}

declare module "../../core/events.ts" {
  interface Bodies {
    /** A file in memory was written or, with no content, removed. */
    "workspace.file": { name?: string; path: string; content?: BlobRef };
  }
}

/** Files with no disk, and no commands. What is written is in the record, so a session that is resumed has it. */
export const memoryWorkspace = (options: MemoryOptions = {}): Plugin => ({
  name: "workspace",
  setup: async (host) => ({
    provides: { workspace: (await import("./files.ts")).open(host, options) },
    policy: { type: "memory", sandbox: host.settings.sandbox },
    events: { "workspace.file": { skippable: false } },
  }),
});
