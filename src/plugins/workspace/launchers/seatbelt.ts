// macOS. Written from the profile language as others use it, and never run.
import { dirname } from "node:path";
import type { Plan } from "../plan.ts";
import { EVERY_WALL, type Launcher } from "./launcher.ts";

/** Services that look up users, log and check certificates. The keychain and those that open applications are left out. */
const SERVICES = [
  "system.opendirectoryd.libinfo",
  "system.opendirectoryd.membership",
  "system.notification_center",
  "system.logger",
  "logd",
  "bsd.dirhelper",
  "FSEvents",
  "trustd.agent",
];
const NETWORK_SERVICES = ["SystemConfiguration.configd", "SystemConfiguration.DNSConfiguration", "networkd", "ocspd"];

/**
 * Of the rules that name an operation, the last that matches wins, and any of them wins over a wildcard such as `file-read*`.
 * Paths are passed as parameters, so none can be read as a rule.
 */
export function seatbeltArguments({ mounts, network }: Plan): string[] {
  const parameters: string[] = [];
  const named = (path: string) => `(param "P${parameters.push(path) - 1}")`;
  const services = [...SERVICES, ...(network ? NETWORK_SERVICES : [])].map(
    (name) => `(global-name "com.apple.${name}")`,
  );
  const profile = [
    "(version 1) (deny default)",
    "(allow process-exec process-fork sysctl-read file-read* pseudo-tty ipc-posix-sem ipc-posix-shm user-preference-read)",
    // Either of these gives out another process's environment, and Sworn's holds the keys.
    `(deny sysctl-read (sysctl-name-regex #"procargs")) (deny process-info-pidinfo)`,
    "(allow signal process-info* process-info-pidinfo (target same-sandbox))",
    // F_MAKECOMPRESSED and F_TRANSFEREXTENTS change a file that is open only for reading.
    "(deny system-fcntl (fcntl-command 80 110))",
    "(allow system-socket (socket-domain AF_UNIX))",
    `(allow mach-lookup ${services.join(" ")})`,
    `(allow file-write-data file-ioctl (regex #"^/dev/(null|zero|tty|ptmx|ttys[0-9]+|fd/[0-9]+|dtracehelper)$"))`,
    network
      ? `(allow system-socket) (allow network* (local ip) (remote ip) (literal "/private/var/run/mDNSResponder"))`
      : `(allow network-bind network-inbound (local ip "localhost:*")) (allow network-outbound (remote ip "localhost:*"))`,
    ...mounts.map(({ path, right }) => {
      const subpath = `(subpath ${named(path)})`;
      if (right === "none") return `(deny file-read-data file-write* network* ${subpath})`;
      const pinned = `(deny file-write-unlink (literal ${named(right === "write" ? path : dirname(path))}))`;
      return `(allow file-read-data ${subpath}) (${right === "write" ? "allow" : "deny"} file-write* network* ${subpath}) ${pinned}`;
    }),
  ];
  return ["-p", profile.join("\n"), ...parameters.map((path, index) => `-DP${index}=${path}`), "--"];
}

export const seatbelt = (): Launcher => ({
  standing: { by: "seatbelt", ...EVERY_WALL, processes: false },
  wrap: (plan) => ["/usr/bin/sandbox-exec", ...seatbeltArguments(plan)],
});
