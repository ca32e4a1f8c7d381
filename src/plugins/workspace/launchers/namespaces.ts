// What bubblewrap does, with only util-linux: build a new root from mounts, move into it, and give up the power to change it.
import { existsSync, mkdirSync, mkdtempSync, readFileSync, symlinkSync, writeFileSync } from "node:fs";
import { dirname, join, relative } from "node:path";
import type { Plan } from "../plan.ts";
import { isUnder } from "../site.ts";
import { EVERY_WALL, KERNEL_CONTROLS, type Launcher, type Locate } from "./launcher.ts";

const DEVICES = ["null", "zero", "full", "random", "urandom", "tty"];
const LINKS = { fd: "/proc/self/fd", stdin: "fd/0", stdout: "fd/1", stderr: "fd/2", ptmx: "pts/ptmx" };

/** Loopback starts down. A fresh sysfs can raise it, so `ip` is needed only where none may be mounted. */
const LOOPBACK = `unshare -m sh -c 'mount -nt sysfs sysfs /sys && echo 9 >/sys/class/net/lo/flags' || ip link set lo up && exec "$@"`;

/**
 * One run of `mount` makes them all, and any failure stops the launch. From util-linux 2.39 on it would use other system
 * calls, which treat a remount's flags differently.
 */
const ENTER = `LIBMOUNT_FORCE_MOUNT2=always mount -nca -T "$0/fstab" && cd "$0/root" && pivot_root . . && umount -ncl . && cd / && exec "$@"`;

const escaped = (path: string) =>
  path.replace(/[\s\\]/g, (c) => (c > "~" ? c : `\\${c.charCodeAt(0).toString(8).padStart(3, "0")}`));

/** The options of the machine's mounts by path. A later one covers those under it. */
function machineMounts(): Map<string, string> {
  const rows = readFileSync("/proc/self/mountinfo", "utf8").trim().split("\n");
  return new Map(
    rows.map((row) => {
      const [, , , , path = "", options = ""] = row.split(" ");
      return [path.replace(/\\(\d{3})/g, (_, octal) => String.fromCharCode(Number.parseInt(octal, 8))), options];
    }),
  );
}

/** Lays out a folder with the mount table and the empty stand-ins that it uses. */
function stage({ mounts }: Plan, scratch: string): string {
  const folder = mkdtempSync(join(scratch, "stage-"));
  const machine = machineMounts();
  const table: string[] = [];
  const mount = (source: string, path: string, type: string, options: string) =>
    table.push(`${escaped(source)} ${escaped(join(folder, "root", path))} ${type} ${options} 0 0`);
  const make = (path: string, isFolder: boolean) => {
    mkdirSync(isFolder ? path : dirname(path), { recursive: true });
    if (!isFolder && !existsSync(path)) writeFileSync(path, "", { flag: "wx", mode: 0 });
    return path;
  };
  // A remount must repeat the flags that the kernel has locked.
  const seal = (path: string, options = "rw") =>
    mount("none", path, "none", options.replace(/^r[ow]/, "remount,bind,ro"));
  const optionsAt = (path: string): string | undefined =>
    machine.get(path) ?? (path === "/" ? undefined : optionsAt(dirname(path)));
  const covered = ["/dev", "/proc", ...mounts.map(({ path }) => path)];
  const bind = (source: string, path: string, writable: boolean) => {
    mount(source, path, "none", "rbind");
    if (writable) return;
    seal(path, optionsAt(source));
    for (const [below, options] of machine) {
      if (below === source || !isUnder(below, source) || options.startsWith("ro") || !existsSync(below)) continue;
      const inside = join(path, relative(source, below));
      if (!covered.some((over) => over.length > path.length && isUnder(inside, over))) seal(inside, options);
    }
  };

  // Unbindable, or each later bind of a folder above it would copy the new root into itself.
  const root = escaped(make(join(folder, "root"), true));
  table.push(`${root} ${root} none bind,unbindable 0 0`);
  bind("/", "/", mounts[0]?.path === "/" && mounts[0].right === "write");
  const dev = make(join(folder, "dev"), true);
  for (const [name, target] of Object.entries(LINKS)) symlinkSync(target, join(dev, name));
  for (const name of ["pts", "shm", ...DEVICES]) make(join(dev, name), !DEVICES.includes(name));
  bind(dev, "/dev", false);
  for (const name of DEVICES) bind(`/dev/${name}`, `/dev/${name}`, false);
  mount("devpts", "/dev/pts", "devpts", "newinstance,ptmxmode=0666,mode=620");
  mount("tmpfs", "/dev/shm", "tmpfs", "nosuid,nodev");
  mount("proc", "/proc", "proc", "nosuid,nodev,noexec");
  for (const path of KERNEL_CONTROLS.filter(existsSync)) {
    mount(join(folder, "root", path), path, "none", "bind");
    seal(path, "rw,nosuid,nodev,noexec");
  }

  const sources = new Map<string, string>();
  for (const [index, { path, right, source, isFolder, locked }] of mounts.entries()) {
    if (path === "/") continue;
    const parent = mounts.findLast((above, at) => at < index && isUnder(path, above.path));
    const standIn = parent && sources.get(parent.path);
    if (standIn) make(join(standIn, relative(parent.path, path)), isFolder);
    const from = right === "none" ? make(join(folder, String(index)), isFolder) : source;
    if (from !== path) sources.set(path, from);
    // Root could read an empty file whatever its mode, and take it for the real one. A device on a nodev mount says no.
    if (right === "none" && !isFolder) {
      mount("/dev/null", path, "none", "bind");
      seal(path, `${optionsAt("/dev/null")},nodev`);
    } else if (locked) mount("tmpfs", path, "tmpfs", "ro,mode=0000");
    else bind(from, path, right === "write");
  }
  writeFileSync(join(folder, "fstab"), `${table.join("\n")}\n`);
  return folder;
}

/** `landlock` adds a second fence around writes, where the kernel has it. The mounts alone give every wall. */
export function namespaces(locate: Locate, scratch: string, landlock: string | undefined): Launcher {
  const [unshare, sh] = [locate("unshare"), locate("sh")];
  return {
    standing: { by: landlock ? "namespaces+landlock" : "namespaces", ...EVERY_WALL },
    holder: [unshare, "-Urn", sh, "-c", LOOPBACK, "sh"],
    wrap: (plan) => [
      ...[unshare, ...(plan.network ? ["-Ur"] : []), "-mpif", "--kill-child", sh, "-c", ENTER, stage(plan, scratch)],
      // The mounts belong to the outer user namespace, so nobody in this inner one, root included, can undo them.
      ...[unshare, `--map-user=${process.getuid?.()}`, `--map-group=${process.getgid?.()}`],
      ...[locate("setpriv"), "--no-new-privs", ...(process.getuid?.() === 0 ? ["--bounding-set=-all"] : [])],
      // It goes when a command that was allowed to removes node_modules, and the next must be able to put that right.
      ...(landlock && existsSync(landlock)
        ? [
            ...[landlock, "--ro", "/", "--rw", "/dev", "--rw", "/proc"],
            ...plan.mounts.flatMap(({ path, right }) => (right === "write" ? ["--rw", path] : [])),
          ]
        : []),
      "--",
    ],
  };
}
