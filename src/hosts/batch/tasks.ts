// The task file: one JSON object a line.
import { hash } from "node:crypto";
import { readFileSync, realpathSync, statSync } from "node:fs";
import { dirname, resolve } from "node:path";
import * as z from "zod";
import { codeOf, messageOf, oneLine, parseDollars, SwornError } from "../../plugin/index.ts";

const MAX_BYTES = 256 * 2 ** 20;
const MAX_PROBLEMS = 20;

const text = z
  .string({ error: ({ input }) => (input === undefined ? "is missing" : "must be text") })
  .refine((value) => !value.includes("\0") && value.isWellFormed(), "holds a NUL or half of a character");
const word = text.trim().refine((value) => !value.startsWith("-"), "must not start with -");

const schema = z.strictObject({
  id: z.preprocess((id) => (Number.isSafeInteger(id) ? String(id) : id), text.trim()),
  prompt: text,
  cwd: text.optional(),
  repo: word.optional(),
  revision: word.refine((value) => !/^\+|[\s:*]/.test(value), "must be a branch, a tag or a commit").optional(),
  check: text.optional(),
  budget: z.union([z.string(), z.number().nonnegative()], { error: "must be dollars, such as 0.50" }).optional(),
  model: word.optional(),
});

/** `cwd` is a real path, and a `repo` on this machine an absolute one. */
export type Task = z.infer<typeof schema> & {
  /** Of the line as it is written, less its budget. An edit makes another task, and moving the files does not. */
  fingerprint: string;
};

/** A task with the session that does it. */
export interface Job {
  task: Task;
  session: string;
}

export const fileNameOf = (id: string): string =>
  id.replace(/[^\p{L}\p{M}\p{N}]/gu, encodeURIComponent).replace(/^\./, "%2E");

export const shortHash = (value: unknown): string => hash("sha256", JSON.stringify(value)).slice(0, 20);

export const jobOf = (batch: string, task: Task): Job => ({ task, session: shortHash([batch, task.fingerprint]) });

function taskIn(line: string, folder: string): Task {
  let value: unknown;
  try {
    value = JSON.parse(line);
  } catch (error) {
    throw new Error(`it is not JSON (${messageOf(error)}). Write each task as one object on one line`);
  }
  if (!value || typeof value !== "object" || Array.isArray(value)) throw new Error("it is not a JSON object");
  // Tables that are saved as JSON fill their empty cells with null or nothing.
  const fields = Object.entries(value).filter(([, field]) => field !== null && String(field).trim() !== "");
  const named = Object.fromEntries(fields.map(([name, field]) => [name.trim().toLowerCase(), field]));
  if (Object.keys(named).length < fields.length) throw new Error("it has one field twice, in two spellings");
  const { data, error } = schema.safeParse(named);
  if (!data) throw new Error(error.issues.map(describe).join("; "));
  const task = { ...data, fingerprint: shortHash({ ...data, budget: undefined }) };

  if (Buffer.byteLength(fileNameOf(task.id)) > 200) throw new Error("its id is too long for a file name");
  if (typeof task.budget === "string") parseDollars(task.budget);
  if (!task.cwd === !task.repo) throw new Error("give either cwd, or repo and revision");
  if (!task.repo !== !task.revision) throw new Error("repo and revision go together");
  if (task.cwd) return { ...task, cwd: folderAt(resolve(folder, task.cwd)) };
  const repo = task.repo as string;
  if (/^(https?:\/\/|\w+:\/\/[^/@]*:)[^/@]*@/i.test(repo))
    throw new Error("its repo has a login in it, which would be stored. Use a git credential helper");
  return /^[^/]+:/.test(repo) ? task : { ...task, repo: folderAt(resolve(folder, repo)) };
}

const describe = (issue: z.core.$ZodIssue): string =>
  issue.code === "unrecognized_keys"
    ? `${issue.keys.join(", ")} is not one of the fields ${Object.keys(schema.shape).join(", ")}`
    : `${issue.path.join(".")} ${issue.message}`;

function folderAt(path: string): string {
  if (!statSync(path, { throwIfNoEntry: false })?.isDirectory()) throw new Error(`${path} is not a folder`);
  return realpathSync.native(path);
}

function contentOf(path: string): string {
  try {
    if (statSync(path).size > MAX_BYTES) throw new Error("it is over the limit of 256 MB. Split it");
    return new TextDecoder("utf-8", { fatal: true }).decode(readFileSync(path));
  } catch (error) {
    const cause = codeOf(error)?.startsWith("ERR_ENCODING") ? "it is not UTF-8. Save it as UTF-8" : messageOf(error);
    throw new SwornError("usage", `Cannot read ${path}: ${cause}.`);
  }
}

/** Every task, or an error that names the wrong lines. */
export function readTasks(path: string): Task[] {
  const tasks: Task[] = [];
  const problems: string[] = [];
  // Ids become file names, and some file systems ignore case and how an accent is encoded.
  const lineOf = new Map<string, number>();
  for (const [index, line] of contentOf(path)
    .split(/\r\n?|\n/)
    .entries()) {
    if (!line.trim()) continue;
    try {
      const task = taskIn(line.trim(), dirname(path));
      const name = task.id.toLowerCase().normalize();
      const earlier = lineOf.get(name);
      if (earlier) throw new Error(`the id ${task.id} is also on line ${earlier}`);
      lineOf.set(name, index + 1);
      tasks.push(task);
    } catch (error) {
      if (problems.push(`  line ${index + 1}: ${oneLine(messageOf(error), 300)}`) === MAX_PROBLEMS) break;
    }
  }
  if (problems.length === MAX_PROBLEMS) problems.push("  Later lines were not checked.");
  if (problems.length) throw new SwornError("usage", `Nothing was started, because of ${path}\n${problems.join("\n")}`);
  if (!tasks.length) throw new SwornError("usage", `${path} has no tasks.`);
  return tasks;
}

/** Jobs that must run one after another, since their folders are the same or one holds the other. */
export function chainsOf(jobs: readonly Job[]): Map<string, Job[]> {
  const folders = new Set(jobs.map(({ task }) => task.cwd));
  const chains = new Map<string, Job[]>();
  for (const job of jobs) {
    let key = job.task.cwd ?? job.session;
    for (let folder = job.task.cwd ?? "/"; folder !== dirname(folder); ) {
      folder = dirname(folder);
      if (folders.has(folder)) key = folder;
    }
    if (!chains.get(key)?.push(job)) chains.set(key, [job]);
  }
  return chains;
}
