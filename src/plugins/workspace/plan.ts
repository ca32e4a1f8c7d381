import { mkdirSync } from "node:fs";
import { dirname } from "node:path";
import { makeFolder } from "./files.ts";
import type { Policy, Rule } from "./policy.ts";
import { isUnder, peek, realPath } from "./site.ts";
import type { Survey } from "./survey.ts";

export interface Mount extends Rule {
  /** Where it is on the machine. */
  source: string;
  isFolder: boolean;
  /** A hidden folder that refuses entry. Were it to look empty, git would commit the deletion of its files. */
  locked?: boolean;
}

/** A policy as the OS is told it: paths that exist, the shallowest first. */
export interface Plan {
  root: string;
  network: boolean;
  temp: string;
  mounts: Mount[];
  /** Whether anything is hidden beyond the defaults. */
  hides: boolean;
}

/** Under /run, what programs need. The rest is the sockets of the machine's services. */
const RUN = ["/run/current-system", "/run/opengl-driver", "/run/media", "/etc/resolv.conf"];

export function planFor(
  policy: Policy,
  survey: Survey,
  matches: string[],
  sockets: string[],
  programs: string[],
): Plan {
  const { site } = policy;
  const { paths } = site.host;
  const mounts = new Map<string, Mount>();
  const add = (path: string, right: Rule["right"], source = path) => {
    const found = peek(source);
    // A mount follows links, and a command may have made one since this path was found.
    if (found && realPath(source) === source) mounts.set(path, { path, right, source, isFolder: found.isDirectory() });
  };
  const over = (path: string): Mount | undefined =>
    mounts.get(path) ?? (path === "/" ? undefined : over(dirname(path)));

  if (site.confined) {
    // Were one of Sworn's folders missing, it could not be covered, and a command might read or make it later.
    for (const folder of [site.cache, site.host.session().blobs.outputDir, paths.data, paths.config])
      mkdirSync(folder, { recursive: true, mode: 0o700 });
    for (const { path, right } of policy.rules) if (right === "write") makeFolder(path);
  }
  if (site.ownTmp) {
    if (!policy.opensTmp) {
      add("/tmp", "write", site.temp);
      for (const name of site.borrowed) add(`/tmp/${name}`, "read");
    }
    add("/run", "none");
    for (const path of [...RUN, ...programs])
      for (const form of [path, realPath(path)]) if (form.startsWith("/run/")) add(form, "read", realPath(path));
  } else add(site.temp, "write");
  for (const { path, right } of policy.rules) add(path, right);
  for (const { path } of survey.guards) if (over(path)?.right === "write") add(path, "read");
  for (const path of policy.guards.lifted)
    if (over(path)?.right === "read" && policy.ruleFor(path) === "write") add(path, "write");
  for (const path of sockets) add(path, "none");
  const hidden = [...policy.hidden, ...matches];
  for (const path of mounts.keys()) if (hidden.some((folder) => isUnder(path, folder))) mounts.delete(path);
  for (const path of hidden) add(path, "none", policy.onDisk(path));

  // A mount point cannot be renamed. Without this, a command could move a wall's folder aside and put its own there.
  const pin = (path: string) =>
    over(path)?.right === "write" && !mounts.has(path) && !policy.isPrivate(path) && add(path, "write");
  for (const { path, right } of [...mounts.values()])
    if (right !== "write") for (let at = dirname(path); at !== "/"; at = dirname(at)) pin(at);

  const needed = [...mounts.values()].filter(
    ({ path, right }) => right !== "none" || over(dirname(path))?.right !== "none",
  );
  for (const mount of needed) {
    if (mount.right !== "none" || !mount.isFolder) continue;
    const tracked = isUnder(mount.path, policy.root) || over(dirname(mount.path))?.right === "write";
    mount.locked = tracked && !needed.some((below) => below !== mount && isUnder(below.path, mount.path));
  }
  return {
    root: policy.root,
    network: policy.network,
    temp: site.ownTmp ? "/tmp" : site.temp,
    mounts: needed.sort((a, b) => a.path.length - b.path.length),
    hides: hidden.length > 0,
  };
}
