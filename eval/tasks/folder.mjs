// An evaluation's folder: tasks.jsonl, a folder for each task in work/, and the checks beside them, where the sandbox allows no write.
import { execFileSync, spawnSync } from "node:child_process";
import { copyFileSync, mkdirSync, writeFileSync } from "node:fs";
import { dirname, join, resolve } from "node:path";
import { tasks } from "./tasks.mjs";

export const workOf = (dir, id) => resolve(dir, "work", id);
const checkOf = (id) => `node ../../checks/check.mjs ../../checks/${id}.json`;

function write(path, text) {
  mkdirSync(dirname(path), { recursive: true });
  writeFileSync(path, text);
}

/** Throws if the folder exists, because an earlier run's work would count as this one's. */
export function prepare(dir) {
  mkdirSync(dir);
  for (const { id, files, expect } of tasks) {
    for (const [name, text] of Object.entries(files)) write(join(workOf(dir, id), name), text);
    execFileSync("git", ["init", "--quiet"], { cwd: workOf(dir, id) });
    write(join(dir, "checks", `${id}.json`), JSON.stringify(expect));
  }
  copyFileSync(new URL("check.mjs", import.meta.url), join(dir, "checks/check.mjs"));
  const lines = tasks.map(({ id, prompt }) => JSON.stringify({ id, prompt, cwd: `work/${id}`, check: checkOf(id) }));
  write(join(dir, "tasks.jsonl"), `${lines.join("\n")}\n`);
}

export const passes = (dir, id) => spawnSync("sh", ["-c", checkOf(id)], { cwd: workOf(dir, id) }).status === 0;
