// Copies of a workspace's files, outside the sandbox's sight. Each process appends to a pack of its own, so sessions
// share copies without a lock. A manifest names a snapshot: `latest` for the next session, and `ID.open` while a turn runs.
import { randomBytes } from "node:crypto";
import * as fs from "node:fs";
import { dirname, join } from "node:path";
import type { Content } from "../../plugin/changes.ts";
import { makeFolder, syncData, syncFolders, writeAll } from "../../plugin/disk.ts";
import { SwornError } from "../../plugin/index.ts";
import { Shelf } from "./shelf.ts";
import type { Copy, Folder, Snapshot } from "./snapshot.ts";

const BUFFER_BYTES = 4 * 2 ** 20;
const MAX_PACKS = 256;
const SPARE_BYTES = 64 * 2 ** 20;
const DAY_MS = 86_400_000;
const UNUSED_DAYS = 30;
const SHELF = "shelf";

/** The turn that a snapshot starts, and the size of the record at that time. */
export interface Opening {
  turn: number;
  since: number;
  only?: string[];
  /** No call has begun since it was taken, but for `write` and `edit` on the files in `named`. */
  idle?: boolean;
  named?: string[];
}

interface Manifest extends Opening {
  totals: Omit<Snapshot, "folders">;
  packs: string[];
  /** An earlier list of all folders, and those that differ from it. */
  base: Copy;
  changed: [string, Folder][];
}

const statOf = (path: string) => fs.statSync(path, { throwIfNoEntry: false });
const newName = () => `${randomBytes(6).toString("hex")}.pack`;

export class Cache {
  private pack = newName();
  private size = 0;
  private buffered: Uint8Array[] = [];
  private written = 0;
  private synced = 0;
  private packs = new Set<string>();
  private base?: { copy: Copy; folders: Snapshot["folders"] };

  readonly shelf: Shelf;
  /** The bytes that this process has copied of each ignored or large file, over all its versions. */
  readonly spentOn = new Map<string, number>();

  constructor(readonly folder: string) {
    this.shelf = new Shelf(join(folder, SHELF));
  }

  keep({ bytes, mode, link }: Content): Copy {
    const copy: Copy = [this.pack, this.size, bytes.length, link ? "link" : (mode ?? null)];
    this.packs.add(this.pack);
    this.buffered.push(bytes);
    this.size += bytes.length;
    if (this.size - this.written > BUFFER_BYTES) this.flush();
    return copy;
  }

  get hasUnsaved(): boolean {
    return this.synced < this.size;
  }

  /** Removes this process's pack if no manifest ever named it. */
  dropUnsaved(): void {
    if (this.written && !this.synced) fs.rmSync(join(this.folder, this.pack), { force: true });
  }

  private flush(): void {
    if (!this.buffered.length) return;
    const path = join(this.folder, this.pack);
    if ((statOf(path)?.size ?? 0) !== this.written) throw new SwornError("invalid", `${path} was removed or changed`);
    fs.appendFileSync(path, Buffer.concat(this.buffered.splice(0)), { mode: 0o600 });
    this.written = this.size;
  }

  read([pack, at, size, mode]: Copy): Content {
    this.flush();
    const bytes = Buffer.allocUnsafe(size);
    const fd = fs.openSync(join(this.folder, pack), "r");
    try {
      if (fs.readSync(fd, bytes, 0, size, at) < size) throw new SwornError("invalid", `${pack} is cut short`);
    } finally {
      fs.closeSync(fd);
    }
    return mode === "link" ? { bytes, link: true } : { bytes, mode: mode ?? undefined };
  }

  /** The snapshot, unless its copies are gone or lie among too many dead ones. Then the cache starts afresh. */
  usable(snapshot: Snapshot | undefined): Snapshot | undefined {
    makeFolder(this.folder);
    const onDisk = [...this.packs].filter((pack) => pack !== this.pack || this.written);
    const sizes = onDisk.map((pack) => statOf(join(this.folder, pack))?.size ?? Number.POSITIVE_INFINITY);
    const total = sizes.reduce((sum, size) => sum + size, 0);
    if (snapshot && sizes.length <= MAX_PACKS && total <= 2 * (snapshot.bytes + snapshot.shelved) + SPARE_BYTES)
      return snapshot;
    Object.assign(this, { pack: newName(), size: 0, buffered: [], written: 0, synced: 0, base: undefined });
    this.packs.clear();
    return undefined;
  }

  load(name: string): { start: Snapshot; opening: Opening } | undefined {
    try {
      const { packs, base, changed, totals, ...opening }: Manifest = JSON.parse(
        fs.readFileSync(join(this.folder, name), "utf8"),
      );
      const folders = new Map<string, Folder>(JSON.parse(String(this.read(base).bytes)));
      this.base = { copy: base, folders };
      this.packs = new Set(packs);
      return { start: { ...totals, folders: new Map([...folders, ...changed]) }, opening };
    } catch {
      return undefined; // It is a cache, and anybody may clear it.
    }
  }

  /** Resolves once the snapshot would outlast a crash. */
  async save(name: string, { folders, ...totals }: Snapshot, opening: Opening): Promise<void> {
    let changed = [...folders].filter(([path, folder]) => this.base?.folders.get(path) !== folder);
    if (!this.base || changed.length > folders.size / 4) {
      this.base = { copy: this.keep({ bytes: Buffer.from(JSON.stringify([...folders])) }), folders };
      changed = [];
    }
    this.flush();
    const manifest: Manifest = { ...opening, totals, packs: [...this.packs], base: this.base.copy, changed };
    const [path, draft] = [join(this.folder, name), join(this.folder, `${name}.${this.pack}.draft`)];
    const files = [fs.openSync(draft, "w", 0o600)];
    try {
      writeAll(files[0] as number, Buffer.from(JSON.stringify(manifest)));
      if (this.hasUnsaved) files.push(fs.openSync(join(this.folder, this.pack), "a"));
      await Promise.all(files.map(syncData));
    } finally {
      for (const fd of files) fs.closeSync(fd);
    }
    this.synced = this.size;
    fs.renameSync(draft, path);
    await syncFolders([this.folder]);
  }

  /** Removes packs that no manifest names, and the caches of projects that are no longer worked on. */
  prune(): void {
    const isOlder = (path: string, days: number) => (statOf(path)?.mtimeMs ?? 0) < Date.now() - days * DAY_MS;
    const within = (folder: string) => fs.readdirSync(folder).map((name) => join(folder, name));
    const remove = (path: string) => fs.rmSync(path, { recursive: true, force: true });
    const entries = within(this.folder).filter((path) => path !== join(this.folder, SHELF));
    const manifests = entries.filter((path) => /(\/latest|\.open)$/.test(path));
    const old = entries.filter((path) => !manifests.includes(path) && isOlder(path, 1));
    const named = old.length ? manifests.map((path) => fs.readFileSync(path, "utf8")).join() : "";
    for (const path of old) if (!named.includes(`"${path.slice(this.folder.length + 1)}"`)) remove(path);
    for (const project of within(dirname(this.folder))) if (isOlder(project, UNUSED_DAYS)) remove(project);
    this.shelf.prune();
  }
}
