// Git keeps copies of labelled files. They are hidden, and the rest of each hidden pack is offered in a pack of our own.
import { existsSync, mkdirSync, rmSync, statSync } from "node:fs";
import { join } from "node:path";
import { git, tryGit } from "../../plugin/git.ts";
import { primitives, type Walls } from "../../plugin/index.ts";
import { entriesOf, repositoryAbove } from "./places.ts";

/** It shows nothing, and unlabelled files share it. */
const EMPTY_BLOB = /^(e69de29bb2d1d6434b8b29ae775ad8c2e48c5391|473a0f4c3be8a93681a267e3b1e9a7dc\w{32}|0+)$/;
const SUBMODULE = "160000";

const gitFolders = new Map<string, string>();

/** The folder that all work trees of the repository share, as a list of one. */
export async function gitFolderOf(root: string): Promise<[string] | undefined> {
  const cwd = repositoryAbove(root);
  if (!cwd) return undefined;
  if (statSync(join(cwd, ".git")).isDirectory()) return [join(cwd, ".git")];
  const folder =
    gitFolders.get(cwd) ?? (await git(["rev-parse", "--path-format=absolute", "--git-common-dir"], { cwd }));
  gitFolders.set(cwd, folder);
  return [folder];
}

interface Listing {
  /** It holds while the objects are the same. */
  stamp: string;
  /** Each path that was ever committed or is staged, with its objects. */
  versions: Map<string, Set<string>>;
  submodules: Set<string>;
  /** The commits that it was made from. */
  tips: string[];
  /** The hidden ones among its paths, for each list of names. */
  picked: Map<string, string[]>;
}

interface Hidden {
  names: string[];
  has(path: string): boolean;
}

export class History {
  private readonly listings = new Map<string, Listing>();
  private readonly packs = new Map<string, Promise<string>>();
  private readonly made: string[] = [];

  /** `scratch` is a folder that commands can read and cannot write. Without it, no pack is made. */
  async walls(root: string, hidden: Hidden, scratch?: string): Promise<Walls> {
    const [top, [folder] = []] = [repositoryAbove(root), await gitFolderOf(root)];
    if (!top || !folder || !existsSync(join(folder, "objects")) || hidden.has(folder)) return {};
    const { versions, submodules, picked } = await this.listing(top, folder);
    const names = hidden.names.join("\0");
    const paths = picked.get(names) ?? [...versions.keys()].filter((path) => hidden.has(join(top, path)));
    picked.set(names, paths);
    const objects = new Set(paths.flatMap((path) => [...(versions.get(path) ?? [])]));
    if (!objects.size) return {};
    const loose = [...objects].map((id) => join(folder, "objects", id.slice(0, 2), id.slice(2)));
    const modules = paths.filter((path) => submodules.has(path)).map((path) => join(folder, "modules", path));
    // Indexes too: what is hidden cannot be deleted by a `git repack` that takes it for redundant.
    const packs = entriesOf(join(folder, "objects/pack")).map(({ name }) => join(folder, "objects/pack", name));
    const hide = [...[...loose, ...modules, join(folder, "lfs")].filter(existsSync), ...packs];
    if (!packs.length || !scratch) return { hide };
    const key = Buffer.from(primitives.sha256([...packs, ...objects].join())).toString("hex", 0, 8);
    const pack = this.packs.get(key) ?? this.pack(top, folder, objects, join(scratch, `git-${key}`));
    this.packs.set(key, pack);
    pack.catch(() => this.packs.delete(key));
    return { hide, env: { GIT_ALTERNATE_OBJECT_DIRECTORIES: JSON.stringify(await pack) } };
  }

  close(): void {
    for (const folder of this.made) rmSync(folder, { recursive: true, force: true });
  }

  private async listing(cwd: string, folder: string): Promise<Listing> {
    const watched = ["index", ...entriesOf(join(folder, "objects")).map(({ name }) => `objects/${name}`)];
    const stamp = watched.map((name) => statSync(join(folder, name), { throwIfNoEntry: false })?.mtimeMs).join();
    const known = this.listings.get(cwd);
    if (known?.stamp === stamp) return known;
    const raw = ["--raw", "--root", "-m", "-z", "--no-abbrev", "--no-renames", "--no-relative", "--format="];
    const env = { GIT_NO_REPLACE_OBJECTS: "1" };
    const tips = (await git(["rev-list", "--no-walk", "--all", "--reflog"], { cwd, env })).split("\n").filter(Boolean);
    const input = [...tips, ...(known?.tips ?? []).map((id) => `^${id}`), ""].join("\n");
    const [log, index] = await Promise.all([
      tips.length ? git(["log", "--ignore-missing", "--stdin", ...raw], { cwd, env, input }) : "",
      git(["ls-files", "-z", "--stage"], { cwd }),
    ]);
    const listing: Listing = { versions: new Map(), submodules: new Set(), ...known, stamp, tips, picked: new Map() };
    const rows = [
      ...log.matchAll(/:\d+ (\d+) \w+ (\w+) \w+\0([^\0]+)\0/g),
      ...index.matchAll(/(\d+) (\w+) \d\t([^\0]+)\0/g),
    ];
    for (const [, mode, id = "", path = ""] of rows) {
      if (mode === SUBMODULE) listing.submodules.add(path);
      if (!EMPTY_BLOB.test(id)) listing.versions.set(path, (listing.versions.get(path) ?? new Set<string>()).add(id));
    }
    this.listings.set(cwd, listing);
    return listing;
  }

  private async pack(cwd: string, gitFolder: string, without: Set<string>, folder: string): Promise<string> {
    this.made.push(folder);
    mkdirSync(join(folder, "pack"), { recursive: true, mode: 0o700 });
    const reachable = ["--all", "--reflog", "--indexed-objects", "--missing=allow-any"];
    const listed = await git(["rev-list", "--objects", "--no-object-names", ...reachable], { cwd });
    // Git deletes a loose object that it finds in any pack, and this one is temporary.
    const loose = new Set(
      entriesOf(join(gitFolder, "objects")).flatMap(({ name }) =>
        entriesOf(join(gitFolder, "objects", name)).map((entry) => name + entry.name),
      ),
    );
    const input = listed
      .split("\n")
      .flatMap((id) => (!id || without.has(id) || loose.has(id) ? [] : `${id}\n`))
      .join("");
    // A delta against an object that is left out is stored whole, so the pack shows nothing of that object.
    // If this fails, git is of no use in the sandbox, and other commands still are.
    await tryGit(["pack-objects", "-q", "--window=0", join(folder, "pack/pack")], { cwd, input });
    return folder;
  }
}
