// The user's own `ssh` does the connecting, so their aliases, keys, jump hosts and known hosts all apply.
import { mkdirSync, mkdtempSync, rmSync } from "node:fs";
import { join } from "node:path";
import { type Host, type Parts, type Process, SwornError } from "../../plugin/index.ts";
import { startPiped } from "../../plugin/processes.ts";
import { remoteParts } from "../../plugin/remote.ts";
import { isUnder } from "../../plugin/walls.ts";
import type { SshOptions } from "./index.ts";

/** Nobody can type a password, and nothing of this machine is lent to commands on that one. */
const OPTIONS = [
  "BatchMode=yes",
  "ForwardAgent=no",
  "ForwardX11=no",
  "ClearAllForwardings=yes",
  "RemoteCommand=none",
  "ConnectTimeout=20",
  "ServerAliveInterval=15",
  "ControlPersist=no",
  "ControlMaster=auto",
];

/** The system limits a socket's path to about 100 bytes, and `ssh` adds to it. */
const MAX_SOCKET_FOLDER = 80;

/** The first connection carries the later ones, by a socket. It is kept where no sandboxed command can see it. */
function socketFolder(cache: string): string {
  mkdirSync(cache, { recursive: true, mode: 0o700 });
  return mkdtempSync(join(cache, "ssh-"));
}

/** `ssh` runs outside any sandbox, so it must not be a program of the project's. */
function environment({ find, env, cwd, paths }: Host): Record<string, string> {
  const isProjects = (folder: string) =>
    folder.includes("node_modules") || (isUnder(folder, cwd) && !isUnder(paths.home, cwd));
  const folders = (env.PATH ?? "/usr/bin:/bin")
    .split(":")
    .filter((folder) => folder.startsWith("/") && !isProjects(folder));
  return { ...(find("credentials")?.environment() ?? env), PATH: folders.join(":") };
}

export function open(host: Host, { host: destination, root, args = [] }: SshOptions): Parts {
  if (!root.startsWith("/")) throw new SwornError("settings", `The root on ${destination} must be an absolute path.`);
  const running = new Set<Process>();
  let sockets: string | undefined;
  const parts = remoteParts(host, {
    by: "ssh",
    name: destination,
    root,
    online: true,
    async start(line) {
      sockets ??= socketFolder(host.paths.cache);
      const options = OPTIONS.flatMap((option) => ["-o", option]);
      const socket = Buffer.byteLength(sockets) > MAX_SOCKET_FOLDER ? "none" : join(sockets, "s").replaceAll("%", "%%");
      const argv = ["ssh", "-T", ...options, "-S", socket, ...args, "--", destination, line];
      const started = startPiped({ bash: "bash", argv, env: environment(host) });
      running.add(started);
      void started.exited.then(() => running.delete(started));
      return started;
    },
    async close() {
      await Promise.all([...running].map((process) => process.kill()));
      if (sockets) rmSync(sockets, { recursive: true, force: true });
    },
  });
  let reached = false;
  /** A wrong host or root refuses the first message, so no model is paid to find it out. */
  async function input(): Promise<void> {
    if (!reached) await parts.provides?.workspace?.stat(".");
    reached = true;
  }
  return { ...parts, hooks: { input } };
}
