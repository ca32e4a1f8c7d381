// A batch's output folder. Its results say what is finished, and removing it starts the batch afresh.
import { randomBytes } from "node:crypto";
import * as fs from "node:fs";
import { dirname, join } from "node:path";
import { SwornError } from "../../plugin/index.ts";
import { tryLock } from "../../plugin/lock.ts";
import { openJournal } from "./journal.ts";
import type { Outcome, TaskResult } from "./result.ts";
import { fileNameOf } from "./tasks.ts";

interface Identity {
  id: string;
  temporal: boolean;
  /** The database that has its sessions. */
  database?: string;
}

export class OutputFolder {
  readonly path: string;
  readonly batch: string;
  /** By session. */
  readonly results: Map<string, TaskResult>;
  private readonly add: (result: TaskResult) => void;

  constructor(path: string, where: Omit<Identity, "id">) {
    fs.mkdirSync(path, { recursive: true });
    this.path = fs.realpathSync.native(path);
    if (!fs.existsSync(join(path, "batch.json")) && fs.readdirSync(path).length)
      throw new SwornError("usage", `${path} has other files in it. Name an empty folder with --out.`);
    const file = fs.openSync(join(path, "batch.json"), "a+");
    if (!tryLock(file)) throw new SwornError("locked", `Another process is running the batch in ${path}.`);
    const stored = fs.readFileSync(file, "utf8");
    const identity: Identity = stored ? JSON.parse(stored) : { id: randomBytes(8).toString("hex"), ...where };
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
    this.batch = identity.id;
    const { lines, add } = openJournal<TaskResult>(join(path, "results.jsonl"));
    this.results = new Map(lines.map((result) => [result.session, result]));
    this.add = add;
  }

  /** The file appears whole or not at all, and never by way of a link that a task left. */
  write(name: string, content: string | Uint8Array): string {
    const path = join(this.path, name);
    fs.mkdirSync(dirname(path), { recursive: true });
    if (fs.realpathSync.native(dirname(path)) !== dirname(path))
      throw new SwornError("storage", `${dirname(path)} has become a link, so nothing was written there. Remove it.`);
    const draft = `${path}.${randomBytes(6).toString("hex")}`;
    fs.writeFileSync(draft, content, { mode: 0o600, flag: "wx" });
    fs.renameSync(draft, path);
    return name;
  }

  save({ result, outputs }: Outcome): TaskResult {
    const name = fileNameOf(result.id);
    const patch = outputs && this.write(`patches/${name}.patch`, outputs.patch);
    const bundle = outputs && this.write(`bundles/${name}.sworn`, outputs.bundle);
    const saved = { ...result, patch, bundle };
    this.add(saved);
    this.results.set(saved.session, saved);
    return saved;
  }

  /** Leaves one line for each of these sessions that has a result, in their order. Nothing can be saved after this. */
  finish(sessions: string[]): TaskResult[] {
    const results = sessions.flatMap((session) => this.results.get(session) ?? []);
    this.write("results.jsonl", results.map((result) => `${JSON.stringify(result)}\n`).join(""));
    return results;
  }
}
