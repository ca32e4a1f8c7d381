// Programs that the user's settings start, outside the sandbox.
import { existsSync } from "node:fs";
import type { Process } from "../core/index.ts";
import type { Host } from "./parts.ts";
import { startPiped } from "./processes.ts";

/** `argv`, started in `cwd`. */
export const inFolder = (cwd: string, argv: string[]): string[] => [
  "/bin/sh",
  "-c",
  'cd "$0" && exec "$@"',
  cwd,
  ...argv,
];

/** It gets the environment without secrets, and `env`. It cannot outlive the harness. */
export function startOutside(host: Host, argv: string[], env: Record<string, string>): Process {
  host.find("trust")?.checkScripts();
  const bash = existsSync("/bin/bash") ? "/bin/bash" : "bash";
  return startPiped({ bash, argv, env: { ...host.use("credentials").environment(), ...env } });
}
