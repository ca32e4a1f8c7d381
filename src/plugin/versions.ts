import type { Lane } from "./session.ts";

declare module "./parts.ts" {
  interface Seams {
    versions: {
      /** Asks the user about code that the agent put in a skill's folder. Throws `denied` unless all of it is approved. */
      requireApproval(folder: string, lane: Lane): Promise<void>;
    };
  }
}

declare module "../core/events.ts" {
  interface Bodies {
    /** `before` and `after` name contents, and are missing where there was no file. */
    "versions.change": { id: number; path: string; before?: string; after?: string; call?: string; waits?: boolean };
  }
}
