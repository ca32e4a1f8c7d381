import { posix } from "node:path";
import { type BlobRef, type Host, SwornError, type Workspace } from "../../plugin/index.ts";
import { type Place, workspaceAt } from "../../plugin/place.ts";
import type { MemoryOptions } from "./index.ts";

type File = { content: Uint8Array | BlobRef; modified: number };
type Folder = Map<string, Folder | File>;

const namesOf = (path: string) => path.split("/").filter(Boolean);
const missing = (path: string) => new SwornError("not_found", `${path} does not exist.`);
const notFile = (path: string) => new SwornError("invalid", `${path} is a folder, not a file.`);
const notFolder = (path: string) => new SwornError("not_found", `${path} treats a file as a folder.`);

function folderAt(top: Folder, path: string): Folder {
  return namesOf(path).reduce((folder, name) => {
    const next = folder.get(name) ?? new Map();
    if (!(next instanceof Map)) throw notFolder(path);
    folder.set(name, next);
    return next;
  }, top);
}

function put(top: Folder, path: string, file: File | undefined): void {
  const folder = folderAt(top, posix.dirname(path));
  if (file) folder.set(posix.basename(path), file);
  else folder.delete(posix.basename(path));
}

class Memory implements Place {
  readonly name = "a workspace in memory";
  readonly root: string;
  private folded?: Folder;

  constructor(
    private readonly host: Host,
    private readonly options: MemoryOptions,
  ) {
    this.root = options.root ?? "/workspace";
  }

  async realPath(path: string) {
    return posix.resolve(path.replace(/^~/, () => this.root));
  }

  async stat(path: string) {
    const found = this.find(path);
    if (!found) return undefined;
    if (found instanceof Map) return { type: "directory", size: 0, modified: 0 } as const;
    const { content, modified } = found;
    return { type: "file", size: "blob" in content ? content.size : content.length, modified } as const;
  }

  async list(path: string) {
    const found = this.find(path);
    if (!(found instanceof Map)) throw found ? notFolder(path) : missing(path);
    return [...found].map(([name, entry]) => ({ name, type: entry instanceof Map ? "directory" : "file" }) as const);
  }

  async *read(path: string) {
    const { content } = this.file(path);
    yield "blob" in content ? await this.host.session().readBlob(content) : Uint8Array.from(content);
  }

  async write(path: string, bytes: Uint8Array) {
    const content = await this.host.session().blobs.put(bytes);
    if (this.find(path) instanceof Map) throw notFile(path);
    this.change(path, content);
  }

  async remove(path: string) {
    this.file(path);
    this.change(path);
  }

  private change(path: string, content?: BlobRef): void {
    folderAt(this.top, posix.dirname(path)); // What cannot be done must not be recorded.
    const body = { name: this.options.name, path, content };
    const { time } = this.host.session().main.append({ kind: "workspace.file", body });
    put(this.top, path, content && { content, modified: time });
  }

  private get top(): Folder {
    if (this.folded) return this.folded;
    const top: Folder = new Map();
    folderAt(top, this.root);
    for (const [path, given] of Object.entries(this.options.files ?? {}))
      put(top, posix.resolve(this.root, path), { content: Buffer.from(given), modified: 0 });
    for (const { body, time } of this.host.session().state.byKind["workspace.file"] ?? [])
      if (body.name === this.options.name)
        put(top, body.path, body.content && { content: body.content, modified: time });
    this.folded = top;
    return top;
  }

  private find(path: string): Folder | File | undefined {
    let at: Folder | File | undefined = this.top;
    for (const name of namesOf(path)) at = at instanceof Map ? at.get(name) : undefined;
    return at;
  }

  private file(path: string): File {
    const found = this.find(path);
    if (!found || found instanceof Map) throw found ? notFile(path) : missing(path);
    return found;
  }
}

export const open = (host: Host, options: MemoryOptions): Workspace => workspaceAt(new Memory(host, options), host);
