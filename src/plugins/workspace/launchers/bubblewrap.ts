import { EVERY_WALL, KERNEL_CONTROLS, type Launcher, type Locate } from "./launcher.ts";

export function bubblewrap(locate: Locate): Launcher {
  const start = [locate("bwrap"), "--unshare-user", "--die-with-parent", "--cap-drop", "ALL"];
  return {
    standing: { by: "bubblewrap", ...EVERY_WALL },
    holder: [...start, "--unshare-net", "--dev-bind", "/", "/"],
    wrap: ({ mounts }) => [
      ...start,
      ...["--unshare-pid", "--unshare-ipc", "--as-pid-1"],
      ...[mounts[0]?.path === "/" && mounts[0].right === "write" ? "--bind" : "--ro-bind", "/", "/"],
      ...["--dev", "/dev", "--proc", "/proc"],
      ...KERNEL_CONTROLS.flatMap((path) => ["--ro-bind-try", path, path]),
      ...mounts.flatMap(({ path, right, source, isFolder, locked }) => {
        if (path === "/") return [];
        if (locked) return ["--perms", "0000", "--tmpfs", path];
        if (right === "none") return isFolder ? ["--tmpfs", path] : ["--ro-bind", "/dev/null", path];
        return [right === "write" ? "--bind" : "--ro-bind", source, path];
      }),
      ...mounts.flatMap(({ path, right, isFolder }) => (right === "none" && isFolder ? ["--remount-ro", path] : [])),
      "--",
    ],
  };
}
