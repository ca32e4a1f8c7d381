// Schedules on disk, out of the sandbox's reach. A schedule's file never changes, and only the runner writes its progress.
import { existsSync, readdirSync, readFileSync, rmSync } from "node:fs";
import { dirname, join } from "node:path";
import { syncFolders } from "../../plugin/disk.ts";
import { codeOf, messageOf, type Paths, type Settings, SwornError } from "../../plugin/index.ts";
import { replaceFile } from "../../plugin/own-file.ts";
import { nextTime, type When } from "./when.ts";

export interface Schedule {
  id: string;
  when: When;
  prompt: string;
  labels: string[];
  cwd: string;
  /** The model and limits of the session that made it. */
  settings: Settings;
  /** What that session was allowed beyond the walls. */
  grants: string[];
  /** The plugins and hooks that could refuse a call in that session. */
  guards: string[];
  /** Pico-dollars, for all its runs together. */
  budget?: string;
}

export interface Progress {
  runs: number;
  spent: string;
  /** It has no outcome while it runs, or if its runner died. */
  last?: { at: number; session: string; outcome?: string };
  /** Its budget can pay for no more. */
  spentOut?: boolean;
}

export const dueAt = ({ when }: Schedule, { last, spentOut }: Progress): number | undefined =>
  spentOut ? undefined : nextTime(when, last?.at);

export class Schedules {
  readonly folder: string;

  constructor(paths: Paths) {
    this.folder = join(paths.data, "schedules");
  }

  ids(): string[] {
    const names = existsSync(this.folder) ? readdirSync(this.folder) : [];
    return names.flatMap((name) => /^(\w+)\.json$/.exec(name)?.[1] ?? []);
  }

  /** Undefined if it has been removed. */
  get(id: string): { schedule: Schedule; progress: Progress } | undefined {
    const progress = this.read<Progress>(`${id}.progress`) ?? { runs: 0, spent: "0" };
    const schedule = this.read<Schedule>(`${id}.json`);
    return schedule && { schedule, progress };
  }

  add = (schedule: Schedule) => this.write(`${schedule.id}.json`, schedule);
  note = (id: string, progress: Progress) => this.write(`${id}.progress`, progress);

  remove(id: string): void {
    if (!this.ids().includes(id)) throw new SwornError("not_found", `There is no schedule ${id}. See sworn schedule.`);
    for (const ending of ["json", "progress"]) rmSync(join(this.folder, `${id}.${ending}`), { force: true });
  }

  private read<T>(name: string): T | undefined {
    const path = join(this.folder, name);
    try {
      return JSON.parse(readFileSync(path, "utf8"));
    } catch (error) {
      if (codeOf(error) === "ENOENT") return undefined;
      throw new SwornError(
        "invalid",
        `${path} cannot be read (${messageOf(error)}). Remove it with sworn schedule remove.`,
      );
    }
  }

  private async write(name: string, value: unknown): Promise<void> {
    replaceFile(join(this.folder, name), JSON.stringify(value));
    await syncFolders([this.folder, dirname(this.folder)]);
  }
}
