// A project's own files, and whether the user trusts them. Each is read once, and the bytes that were checked are
// the bytes that are used.
import { existsSync, readdirSync, readFileSync, realpathSync } from "node:fs";
import { join } from "node:path";
import { type Paths, projectKey, SwornError } from "../plugin/index.ts";
import { readPlainFile, type Source } from "../settings/files.ts";
import { digestOf } from "../settings/memo.ts";
import type { Place } from "./places.ts";

/** What the user agreed to. It is kept in Sworn's data, which neither project nor sandbox can reach. */
export interface Grant {
  base: string;
  /** The files that Sworn looks for by itself. */
  entries: string[];
  /** The digests of those, of all that they import, and of the scripts. */
  files: Record<string, string>;
  /** Files that commands run from the disk. */
  scripts: string[];
}

const MODULE = /^[^._].*(?<!\.d|\.test)\.m?[jt]s$/i;
const INDEXES = ["index.ts", "index.mts", "index.mjs", "index.js"];

/** The plugins of a folder, by name: each module in it, and each folder with an index. */
export function pluginFiles(folder: string): string[] {
  const names = existsSync(`${folder}/`) ? readdirSync(folder).sort() : [];
  return names.flatMap((name) =>
    MODULE.test(name) ? join(folder, name) : (INDEXES.map((index) => join(folder, name, index)).find(existsSync) ?? []),
  );
}

export class Project {
  readonly plugins: string[];
  readonly entries: string[];
  readonly grantFile: string;
  readonly grant?: Grant;
  /** The files that differ from the grant. */
  readonly changed: string[] = [];
  private readonly held = new Map<string, Uint8Array>();

  constructor(
    readonly place: Place,
    paths: Paths,
  ) {
    this.plugins = pluginFiles(place.plugins);
    this.entries = [...[place.config, place.servers].filter(existsSync), ...this.plugins];
    this.grantFile = join(paths.data, "trust", `${projectKey(place.base)}.json`);
    const grant = readGrant(this.grantFile);
    if (grant?.base !== place.base) return;
    this.grant = grant;
    const added = this.entries.filter((path) => !grant.entries.includes(path));
    const gone = grant.entries.filter((path) => !this.entries.includes(path));
    const edited = Object.keys(grant.files).filter((path) => !this.matches(path, () => this.read(path)));
    this.changed = [...new Set([...added, ...gone, ...edited])];
  }

  get trusted(): boolean {
    return this.grant !== undefined && !this.changed.length;
  }

  read(path: string): Uint8Array {
    const bytes = this.held.get(path) ?? readPlainFile(path);
    this.held.set(path, bytes);
    return bytes;
  }

  source(path: string): Source | undefined {
    if (this.entries.includes(path)) return { path, bytes: this.read(path), base: this.place.base, isProject: true };
  }

  /** A module's bytes, if the user trusted them. */
  readTrusted = (path: string): Uint8Array => {
    const known = [path, realpathSync(path)].find((name) => this.matches(name, () => this.read(name)));
    if (known) return this.read(known);
    const remedy = "Import it by a fixed name, then run: sworn trust";
    throw new SwornError("denied", `${path} is not among the trusted files of ${this.place.base}. ${remedy}`);
  };

  checkScripts(): void {
    const changed = this.grant?.scripts.find((path) => !this.matches(path, () => readPlainFile(path)));
    if (changed) throw new SwornError("denied", `${changed} has changed since it was trusted. Run: sworn trust`);
  }

  private matches(path: string, read: () => Uint8Array): boolean {
    try {
      return this.grant?.files[path] !== undefined && this.grant.files[path] === digestOf(read());
    } catch {
      return false; // It is gone, or no longer a file.
    }
  }
}

function readGrant(file: string): Grant | undefined {
  try {
    return JSON.parse(readFileSync(file, "utf8"));
  } catch {
    return undefined; // A grant that cannot be read grants nothing.
  }
}
