import type { Plugin } from "../../plugin/index.ts";

export interface SshOptions {
  /** As for `ssh`: an alias, `user@host` or `ssh://user@host:port`. */
  host: string;
  root: string;
  /** More arguments for `ssh`, such as `-F FILE`. */
  args?: string[];
}

/** Files and commands on a Linux machine that `ssh` can reach without asking anything. */
export const sshWorkspace = (options: SshOptions): Plugin => ({
  name: "workspace",
  setup: async (host) => (await import("./transport.ts")).open(host, options),
});
