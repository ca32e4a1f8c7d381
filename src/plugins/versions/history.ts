// A project's versions outlast sessions: one numbered file each, with both sides of the change.

import { existsSync, linkSync, readdirSync, readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { codeOf, type Paths, projectKey, SwornError } from "../../plugin/index.ts";
import { isRunning } from "../../plugin/lock.ts";
import { replaceFile } from "../../plugin/own-file.ts";

export interface Content {
  version: string;
  /** Missing for a file that is too large to keep, and once it is erased. */
  base64?: string;
  /** Its permission bits, for a file on this machine. */
  mode?: number;
}

export interface Change {
  /** The real path. */
  path: string;
  /** The path by which it was found, which may go through links. */
  via?: string;
  kind: "skills" | "prompts" | "agents" | "instructions" | "memory";
  /** Whether the file is outside the workspace's reach, on this machine. */
  own: boolean;
  before?: Content;
  after?: Content;
  origin: { session: string; call?: string } | { rollback: number };
}

export type Version = Change & { id: number; time: number };

export type Tracked = Pick<Change, "kind" | "own" | "via"> & { stamp?: string; content?: Content };

const WATCH = ".watch";

export class History {
  private readonly folder: string;

  constructor(paths: Paths, project: string) {
    this.folder = join(paths.data, "versions", projectKey(project));
  }

  private named(ending: string): string[] {
    const names = existsSync(this.folder) ? readdirSync(this.folder) : [];
    return names.filter((name) => name.endsWith(ending)).map((name) => name.slice(0, -ending.length));
  }

  private numbered(ending: string): number[] {
    return this.named(ending)
      .map(Number)
      .filter(Number.isInteger)
      .sort((a, b) => a - b);
  }

  /** Keeps the files as a session's turn found them, until it ends. */
  watch(session: string, files: Map<string, Tracked>): void {
    replaceFile(join(this.folder, session + WATCH), JSON.stringify({ pid: process.pid, files: [...files] }));
  }

  unwatch(session: string): void {
    rmSync(join(this.folder, session + WATCH), { force: true });
  }

  watches(): { session: string; files: Map<string, Tracked>; isOver: boolean }[] {
    return this.named(WATCH).flatMap((session) => {
      try {
        const { pid, files } = JSON.parse(readFileSync(join(this.folder, session + WATCH), "utf8"));
        return { session, files: new Map<string, Tracked>(files), isOver: !isRunning(pid) };
      } catch (error) {
        if (codeOf(error) === "ENOENT") return []; // That turn has just ended.
        throw error;
      }
    });
  }

  ids(): number[] {
    return this.numbered(".json");
  }

  /** The versions that hold code which the user has not approved. */
  waiting(): number[] {
    return this.numbered(".waiting");
  }

  fileOf(id: number): string {
    return join(this.folder, `${id}.json`);
  }

  get(id: number): Version {
    const file = this.fileOf(id);
    if (!existsSync(file))
      throw new SwornError("not_found", `There is no version ${id}. List them with: sworn versions`);
    return { ...JSON.parse(readFileSync(file, "utf8")), id };
  }

  add(change: Change, waits = false): number {
    const draft = join(this.folder, `draft-${process.pid}`);
    replaceFile(draft, JSON.stringify({ ...change, time: Date.now() }));
    // Linking fails if another session has taken the number.
    for (let id = (this.ids().at(-1) ?? 0) + 1; ; id++) {
      try {
        linkSync(draft, this.fileOf(id));
      } catch (error) {
        if (codeOf(error) === "EEXIST") continue;
        throw error;
      }
      if (waits) replaceFile(join(this.folder, `${id}.waiting`), "");
      rmSync(draft);
      return id;
    }
  }

  replace(version: Version): void {
    replaceFile(this.fileOf(version.id), JSON.stringify(version));
  }

  approve(id: number): void {
    rmSync(join(this.folder, `${id}.waiting`), { force: true });
  }
}
