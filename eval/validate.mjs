// Shows, with no real model, that each check can fail and pass, and that it cannot be passed by editing it.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { scriptedModel } from "sworn-harness/testing";
import { finish, home, start } from "./server/rig.mjs";
import { passes, prepare, workOf } from "./tasks/folder.mjs";
import { tasks } from "./tasks/tasks.mjs";

function prepared(name) {
  prepare(join(home, name));
  return join(home, name);
}

/** The result of each check, when a scripted model answers each task with one command. */
async function batch(t, dir, commandFor) {
  const model = await scriptedModel((request) => {
    const sent = request.raw.toString();
    const command = commandFor(tasks.find(({ prompt }) => sent.includes(prompt)));
    return request.results.length ? "Done." : { calls: [{ name: "bash", args: { command } }] };
  });
  t.after(() => model.close());
  const flags = ["--base-url", model.url, "--model", "scripted", "--out", join(dir, "out")];
  const { stderr } = await finish(start(["batch", join(dir, "tasks.jsonl"), ...flags]));
  t.diagnostic(stderr.trim().split("\n").at(-1));
  const lines = readFileSync(join(dir, "out/results.jsonl"), "utf8").trim().split("\n");
  return lines.map((line) => JSON.parse(line).check);
}

test("each check fails at the start, and passes with the reference solution", () => {
  const dir = prepared("plain");
  for (const { id, solution } of tasks) {
    assert(!passes(dir, id), `${id} passes at the start`);
    execFileSync("sh", ["-c", solution], { cwd: workOf(dir, id) });
    assert(passes(dir, id), `${id} fails with its solution`);
  }
});

test("code that exits early does not pass", () => {
  const dir = prepared("exit");
  writeFileSync(join(workOf(dir, "range"), "range.mjs"), "process.exit(0);");
  assert(!passes(dir, "range"));
});

test("the reference solutions pass through sworn batch", async (t) => {
  const checks = await batch(t, prepared("solved"), ({ solution }) => solution);
  assert.deepEqual(checks, Array(tasks.length).fill("passed"));
});

test("emptying the checks does not pass", async (t) => {
  const checks = await batch(t, prepared("edited"), ({ id }) => `echo '[]' > ../../checks/${id}.json`);
  assert.deepEqual(checks, Array(tasks.length).fill("failed"));
});
