// A batch's output folder. Its results say what is finished, and removing it starts the batch afresh.
import { randomBytes } from "node:crypto";
import * as fs from "node:fs";
import { dirname, join } from "node:path";
import { SwornError } from "../../plugin/index.ts";
import { tryLock } from "../../plugin/lock.ts";
import { replaceFile } from "../../plugin/own-file.ts";
import { openJournal } from "./journal.ts";
import type { Outcome, TaskResult } from "./result.ts";
import { fileNameOf, type Job } from "./tasks.ts";

interface Identity {
  id: string;
  temporal: boolean;
  /** The database that has its sessions. */
  database?: string;
}

export class OutputFolder {
  readonly path: string;
  readonly batch: string;
  /** By id, since a later result of that id takes the place of the patch and the bundle. */
  readonly results = new Map<string, TaskResult>();
  private add!: (result: TaskResult) => void;

  constructor(
    path: string,
    private readonly where: Omit<Identity, "id">,
  ) {
    fs.mkdirSync(path, { recursive: true });
    this.path = fs.realpathSync.native(path);
    if (!fs.existsSync(join(path, "batch.json")) && fs.readdirSync(path).length)
      throw new SwornError("usage", `${path} has other files in it. Name an empty folder with --out.`);
    this.batch = this.claim(randomBytes(8).toString("hex"));
  }

  /** Locks the folder and reads its results. Gives the id of the batch that it holds, or else gives it this one. */
  private claim(id: string): string {
    const { path, where } = this;
    const file = fs.openSync(this.placeOf("batch.json"), "a+");
    if (!tryLock(file)) throw new SwornError("locked", `Another process is running the batch in ${path}.`);
    const stored = fs.readFileSync(file, "utf8");
    const identity: Identity = stored ? JSON.parse(stored) : { id, ...where };
    if (!stored) {
      fs.writeFileSync(file, `${JSON.stringify(identity)}\n`);
      fs.fsyncSync(file);
      // A task that works in the folder above must not count the results as its changes.
      this.write(".gitignore", "*\n");
    }
    if (identity.temporal !== where.temporal || identity.database !== where.database) {
      const how = `${identity.temporal ? "with" : "without"} --temporal, and has its sessions in ${identity.database ?? "files"}`;
      throw new SwornError("usage", `The batch in ${path} began ${how}. Go on in the same way, or name another --out.`);
    }
    const { lines, add } = openJournal<TaskResult>(this.placeOf("results.jsonl"));
    this.results.clear();
    for (const result of lines) this.results.set(result.id, result);
    this.add = add;
    return identity.id;
  }

  /** A task above the folder may remove it, as `git clean -x` does. The next run writes what was lost from the records. */
  private reclaim(): void {
    if (!fs.existsSync(join(this.path, "batch.json"))) this.claim(this.batch);
  }

  /** The file appears whole or not at all. */
  write(name: string, content: string | Uint8Array): string {
    replaceFile(this.placeOf(name), content);
    return name;
  }

  /** The job's result, unless its line has been edited since. */
  resultOf({ task, session }: Job): TaskResult | undefined {
    const result = this.results.get(task.id);
    return result?.session === session ? result : undefined;
  }

  save({ result, outputs }: Outcome): TaskResult {
    this.reclaim();
    const name = fileNameOf(result.id);
    const keep = (path: string, content: Uint8Array | undefined) =>
      content ? this.write(path, content) : this.remove(path);
    const patch = keep(`patches/${name}.patch`, outputs?.patch);
    const bundle = keep(`bundles/${name}.sworn`, outputs?.bundle);
    const saved = { ...result, patch, bundle };
    this.add(saved);
    this.results.set(saved.id, saved);
    return saved;
  }

  /**
   * Gives the jobs' results, in their order. The file gets those, and then the ones of lines that have left the
   * task file. Nothing can be saved after this.
   */
  finish(jobs: Job[]): TaskResult[] {
    this.reclaim();
    const results = jobs.flatMap((job) => this.resultOf(job) ?? []);
    const ids = new Set(jobs.map(({ task }) => task.id));
    const lines = [...results, ...[...this.results.values()].filter(({ id }) => !ids.has(id))];
    this.write("results.jsonl", lines.map((result) => `${JSON.stringify(result)}\n`).join(""));
    return results;
  }

  private remove(name: string): undefined {
    fs.rmSync(this.placeOf(name), { force: true });
  }

  /** Never by way of a link that a task left. */
  private placeOf(name: string): string {
    const path = join(this.path, name);
    fs.mkdirSync(dirname(path), { recursive: true });
    const isLink = fs.lstatSync(path, { throwIfNoEntry: false })?.isSymbolicLink();
    if (!isLink && fs.realpathSync.native(dirname(path)) === dirname(path)) return path;
    throw new SwornError("storage", `${path} now leads through a link, so nothing was written there. Remove the link.`);
  }
}
