import { existsSync } from "node:fs";
import { dirname, join } from "node:path";
import { codeOf, messageOf, type Paths, SwornError } from "../../../plugin/index.ts";
import type { Site } from "../site.ts";
import { bubblewrap } from "./bubblewrap.ts";
import { landlockAlone, probeLandlock, stopsTruncation } from "./landlock.ts";
import type { Launcher, Locate } from "./launcher.ts";
import { namespaces } from "./namespaces.ts";
import { seatbelt } from "./seatbelt.ts";

export const FIX =
  "Allow user namespaces (on Ubuntu: install bubblewrap with its AppArmor profile, or set the sysctl " +
  "kernel.apparmor_restrict_unprivileged_userns=0; in a container: use a seccomp profile that allows them).";

/** The file by which the user has accepted Landlock alone on this machine. */
export const acceptance = ({ data }: Paths): string => join(data, "landlock-alone-accepted");

/** Probes by running: the first launcher whose `attempt` succeeds is the one. Why the others failed goes to `refusals`. */
export async function choose(
  site: Site,
  locate: Locate,
  attempt: (launcher: Launcher) => Promise<void>,
  refusals: string[],
): Promise<Launcher> {
  const linux = {
    bubblewrap: () => bubblewrap(locate),
    async namespaces() {
      const landlock = await probeLandlock();
      // It runs inside the new root, so it must show there even if Sworn is installed under /tmp.
      if (landlock?.full) site.borrow(landlock.path);
      return namespaces(locate, dirname(site.temp), landlock?.full ? landlock.path : undefined);
    },
  };
  for (const [name, make] of Object.entries(process.platform === "darwin" ? { "sandbox-exec": seatbelt } : linux))
    try {
      const launcher = await make();
      await attempt(launcher);
      return launcher;
    } catch (error) {
      if (codeOf(error) === "closed") throw error;
      refusals.push(`${name}: ${messageOf(error).replace(/^The sandbox did not start.*?: /, "")}`);
    }

  const landlock = await probeLandlock();
  const usable = landlock && stopsTruncation();
  if (landlock && !usable) refusals.push("Landlock alone: before Linux 6.2 it lets any file of yours be emptied");
  if (usable && existsSync(acceptance(site.host.paths))) {
    site.ownTmp = false;
    site.host.session().notice("Only Landlock confines commands here: the network and git's hooks are open to them.");
    return landlockAlone(landlock.path);
  }
  const otherwise = usable
    ? "Landlock alone would confine reads and writes, but not the network or git's hooks: `sworn doctor --accept` accepts that for this machine."
    : "Or run with no sandbox at all, by --sandbox danger-full-access.";
  throw new SwornError(
    "sandbox",
    `No sandbox works here, so nothing was run (${refusals.join("; ")}). ${FIX} ${otherwise}`,
  );
}
