// The files that took labels by being written. All sessions of a machine append to one list, which the sandbox cannot reach.
import { appendFileSync, closeSync, mkdirSync, openSync, readSync, statSync } from "node:fs";
import { join } from "node:path";
import { type Host, joinLabels } from "../../plugin/index.ts";
import { parseObject } from "../../wire/json.ts";

/** A call that may be writing. It is listed before the call starts, so that a crash loses no label. */
export interface Watch {
  watch: string;
  labels: string[];
  roots: string[];
  since: number;
  pid: number;
}

/** `session` is set for a path that means something in that session alone, such as one in its /tmp. */
type Line =
  { path: string; labels: string[]; session?: string } | { freed: string; labels: string[] } | Watch | { done: string };

export class Registry {
  readonly folder: string;
  private readonly file: string;
  private readonly labelled = new Map<string, string[]>();
  private readonly open = new Map<string, Watch>();
  private size = 0;

  constructor(private readonly host: Host) {
    this.folder = join(host.paths.data, "labels");
    this.file = join(this.folder, "files.jsonl");
  }

  files(): ReadonlyMap<string, string[]> {
    this.catchUp();
    return this.labelled;
  }

  watches(): Watch[] {
    this.catchUp();
    return [...this.open.values()];
  }

  add(lines: Line[]): void {
    if (!lines.length) return;
    mkdirSync(this.folder, { recursive: true, mode: 0o700 });
    // The first line end closes whatever a crash left half written.
    const text = `\n${lines.map((line) => JSON.stringify(line)).join("\n")}\n`;
    appendFileSync(this.file, text, { mode: 0o600, flush: true });
  }

  private catchUp(): void {
    const size = statSync(this.file, { throwIfNoEntry: false })?.size ?? 0;
    if (size <= this.size) return;
    const bytes = Buffer.alloc(size - this.size);
    const fd = openSync(this.file, "r");
    try {
      readSync(fd, bytes, 0, bytes.length, this.size);
    } finally {
      closeSync(fd);
    }
    const whole = bytes.lastIndexOf("\n") + 1;
    for (const text of bytes.toString("utf8", 0, whole).split("\n")) {
      // A line that a crash cut short belongs to a watch that is still open, and is found again.
      const line = text && (parseObject(text) as Line | undefined);
      if (line) this.apply(line);
    }
    this.size += whole;
  }

  private apply(line: Line): void {
    if ("watch" in line) this.open.set(line.watch, line);
    else if ("done" in line) this.open.delete(line.done);
    else if ("freed" in line) {
      const left = this.labelled.get(line.freed)?.filter((label) => !line.labels.includes(label));
      if (left?.length) this.labelled.set(line.freed, left);
      else this.labelled.delete(line.freed);
    } else if (!line.session || line.session === this.host.session().id) {
      this.labelled.set(line.path, joinLabels(this.labelled.get(line.path) ?? [], line.labels));
    }
  }
}
