// Programs that the user's settings name: hooks, MCP servers and other agents.
import { existsSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import type { Process } from "../core/index.ts";
import type { Host } from "./parts.ts";
import { startPiped } from "./processes.ts";

const KEPT_STDERR = 2000;

/** `argv`, started in `cwd`. */
export const inFolder = (cwd: string, argv: string[]): string[] => [
  "/bin/sh",
  "-c",
  'cd "$0" && exec "$@"',
  cwd,
  ...argv,
];

/** Outside the sandbox, with the environment less its secrets, and `env`. It cannot outlive the harness. */
export function startOutside(host: Host, argv: string[], env: Record<string, string>): Process {
  host.find("trust")?.checkScripts();
  const bash = existsSync("/bin/bash") ? "/bin/bash" : "bash";
  return startPiped({ bash, argv, env: { ...host.use("credentials").environment(), ...env } });
}

/** Waits for `work`, but no longer than this. The wait does not keep the process alive. */
export const atMost = (ms: number, work: Promise<unknown>) => Promise.race([work, sleep(ms, null, { ref: false })]);

/** As `work`, but it fails with this message after so many seconds. */
export const within = <T>(seconds: number, message: string, work: Promise<T>): Promise<T> =>
  Promise.race([work, sleep(seconds * 1000, null, { ref: false }).then(() => Promise.reject(new Error(message)))]);

/** Closes a program's input, gives it a moment to exit by itself, and then ends it. */
export async function windDown(child: Process, graceMs: number): Promise<void> {
  child.endInput();
  await atMost(graceMs, child.exited);
  await child.kill();
}

/** Reads a program's stderr until it closes, and keeps the end of it in `into`. */
export async function keepStderr({ stderr }: Process, into: { stderr: string }): Promise<void> {
  let tail = Buffer.alloc(0);
  for await (const chunk of stderr) {
    tail = Buffer.concat([tail, chunk]).subarray(-KEPT_STDERR);
    into.stderr = tail.toString().trim();
  }
}
