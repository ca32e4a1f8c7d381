import type { Plugin } from "../../plugin/index.ts";

export interface E2bOptions {
  /** `/home/user/project` by default. */
  root?: string;
  template?: string;
  /** The id of a sandbox of yours, to use instead of a new one. It is left running. */
  sandbox?: string;
  /** Tells it apart in the record, where a session has several. */
  name?: string;
}

declare module "../../core/events.ts" {
  interface Bodies {
    /** The sandbox that was made for the session, to which it returns when it is resumed. */
    "workspace.sandbox": { name?: string; id: string; online: boolean };
  }
}

/** Files and commands in an E2B sandbox. It needs the package `e2b` and `E2B_API_KEY`. */
export const e2bWorkspace = (options: E2bOptions = {}): Plugin => ({
  name: "workspace",
  async setup(host) {
    const { withPeers } = await import("../../plugin/peers.ts");
    const { Sandbox } = await withPeers("The E2B workspace", ["e2b"], () => import("e2b"));
    return (await import("./transport.ts")).open(host, options, Sandbox);
  },
});
