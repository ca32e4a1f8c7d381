// A workspace's files, by paths relative to its root. On this machine that includes links and modes, which the
// Workspace seam does not show. Anywhere else, everything goes through the seam.
import * as fs from "node:fs";
import { dirname, join } from "node:path";
import { codeOf, SwornError, type Workspace } from "../core/index.ts";
import type { Content } from "../rules/changes.ts";
import { gather } from "./bytes.ts";

export const MAX_FILE = 8 * 2 ** 20;
const { O_RDONLY, O_NOFOLLOW, O_NONBLOCK } = fs.constants;
const OUT_OF_REACH = ["ENOENT", "ENOTDIR", "EACCES", "EPERM", "ELOOP", "ENAMETOOLONG", "not_found", "denied", "limit"];

export interface Status {
  type: "file" | "link" | "directory" | "other";
  size: number;
  /** When it last changed in any way. */
  changed: number;
  /** When it was made or last written, if the file system knows. A move leaves this as it was. */
  written?: number;
  inode?: number;
  mode?: number;
}

type Soon<T> = T | Promise<T>;

/** Reading gives undefined for what is missing or out of reach. */
export interface FileTree {
  workspace: Workspace;
  local: boolean;
  list(folder: string): Soon<string[] | undefined>;
  status(path: string): Soon<Status | undefined>;
  read(path: string, status: Status): Soon<Content | undefined>;
}

function unlessOutOfReach(error: unknown): undefined {
  if (!OUT_OF_REACH.includes(codeOf(error) ?? "")) throw error;
}

function attempt<T>(read: () => T): T | undefined {
  try {
    return read();
  } catch (error) {
    return unlessOutOfReach(error);
  }
}

export async function fileTreeOf(workspace: Workspace): Promise<FileTree> {
  if (workspace.traits?.offDisk) return seamTree(workspace);
  const { root } = workspace;
  const here = () => attempt(() => fs.statSync(root))?.mtimeMs;
  // A folder of the same name on another machine does not also have the same time.
  const [earlier, there, later] = [here(), (await workspace.stat(root))?.modified, here()];
  return there !== undefined && (there === earlier || there === later) ? localTree(workspace) : seamTree(workspace);
}

function localTree(workspace: Workspace): FileTree {
  const base = workspace.root.replace(/\/?$/, "/");
  function readFile(path: string): Buffer | undefined {
    const fd = fs.openSync(path, O_RDONLY | O_NOFOLLOW | O_NONBLOCK);
    try {
      // A running command could have swapped a folder on the way for a link to somewhere hidden.
      const elsewhere = process.platform === "linux" && fs.readlinkSync(`/proc/self/fd/${fd}`) !== path;
      return elsewhere ? undefined : fs.readFileSync(fd);
    } finally {
      fs.closeSync(fd);
    }
  }
  return {
    workspace,
    local: true,
    list: (folder) => attempt(() => fs.readdirSync(base + folder)),
    status(path) {
      const found = attempt(() => fs.lstatSync(base + path, { throwIfNoEntry: false }));
      if (!found) return undefined;
      const type = found.isFile()
        ? "file"
        : found.isDirectory()
          ? "directory"
          : found.isSymbolicLink()
            ? "link"
            : "other";
      const written = found.birthtimeMs && Math.max(found.birthtimeMs, found.mtimeMs);
      return { type, size: found.size, changed: found.ctimeMs, written, inode: found.ino, mode: found.mode & 0o777 };
    },
    read: (path, { type, mode }) =>
      attempt(() => {
        if (type === "link") return { bytes: fs.readlinkSync(base + path, "buffer"), link: true };
        const bytes = readFile(base + path);
        return bytes && { bytes, mode };
      }),
  };
}

function seamTree(workspace: Workspace): FileTree {
  const at = (path: string) => join(workspace.root, path);
  return {
    workspace,
    local: false,
    list: (folder) => workspace.list(at(folder)).then((found) => found.map(({ name }) => name), unlessOutOfReach),
    async status(path) {
      const [found, real] = await Promise.all([
        workspace.stat(at(path)).catch(unlessOutOfReach),
        workspace.resolve(at(path)).catch(() => undefined),
      ]);
      // The seam follows links, and cannot make one.
      return found && { type: real === at(path) ? found.type : "other", size: found.size, changed: found.modified };
    },
    read: (path) => gather(workspace.read(at(path)), MAX_FILE, path).then((bytes) => ({ bytes }), unlessOutOfReach),
  };
}

/** The absolute path, once it is seen that no link leads to it and that the sandbox lets it be written. */
async function writable({ workspace }: FileTree, path: string): Promise<string> {
  const absolute = join(workspace.root, path);
  const direct = (await workspace.resolve(dirname(absolute))) === dirname(absolute);
  if (direct && workspace.mayWrite(absolute)) return absolute;
  throw new SwornError("denied", `${path} may not be written.`);
}

/** Replaces `old`, which is what is there now. With no content, removes it. */
export async function put(tree: FileTree, path: string, content: Content | undefined, old: Content | undefined) {
  const { workspace, local } = tree;
  const absolute = await writable(tree, path);
  if (content?.link && !local) throw new SwornError("denied", `${path} is a link, which this workspace cannot make.`);
  const locked = old?.mode !== undefined && !(old.mode & 0o200);
  if (old && (!content || content.link || old.link || locked)) await workspace.remove(absolute);
  if (!content) return;
  if (content.link) {
    fs.mkdirSync(dirname(absolute), { recursive: true });
    return fs.symlinkSync(Buffer.from(content.bytes), absolute);
  }
  await workspace.write(absolute, content.bytes);
  if (!local || content.mode === undefined) return;
  const fd = fs.openSync(absolute, O_RDONLY | O_NOFOLLOW | O_NONBLOCK);
  try {
    fs.fchmodSync(fd, content.mode & 0o777);
  } finally {
    fs.closeSync(fd);
  }
}

/** Makes a folder, or removes it if it is empty. Resolves to whether it did. The seam has no way to do either. */
export async function setFolder(tree: FileTree, path: string, exists: boolean): Promise<boolean> {
  if (!tree.local) return false;
  return writable(tree, path)
    .then((absolute) => (exists ? fs.mkdirSync(absolute) : fs.rmdirSync(absolute)))
    .then(
      () => true,
      () => false,
    );
}
