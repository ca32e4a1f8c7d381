import { existsSync, readdirSync, rmSync } from "node:fs";
import { expect, test } from "vitest";
import { bash, call, scratch } from "../support/index.ts";
import { batchIn, jsonl, promptOf } from "./support.ts";

const write = (path: string, content: string) => call("write", { path, content });
const inFolders = (ids: string[]) => ({
  ...Object.fromEntries(ids.map((id) => [`${id}/file`, ""])),
  "tasks.jsonl": jsonl(ids.map((id) => ({ id, prompt: id, cwd: id }))),
});

test("each task gets a result, a patch and a bundle, and a second run repeats nothing", async () => {
  const box = scratch({ "a.txt": "old\n" });
  const base = box.commit();
  box.write("a.txt", "newer\n");
  box.commit();
  const tasks = [
    { id: "../<b>one", prompt: "one", cwd: ".", check: "test -f made.txt" },
    { id: "two", prompt: "two", repo: ".", revision: base.slice(0, 9), check: "grep old a.txt" },
    { id: "red", prompt: "red", cwd: ".", check: "false" },
    { id: "lost", prompt: "lost", repo: ".", revision: "nowhere" },
  ];
  box.write("tasks.jsonl", jsonl(tasks));
  const model = await box.model((request) =>
    request.results.length ? "<script>" : write("made.txt", promptOf(request)),
  );
  const batch = batchIn(box, model);
  expect(await batch.run()).toMatchObject({ code: 1, stdout: expect.stringContaining("2 done, 2 failed") });
  const results = batch.results();
  expect(results).toMatchObject([
    { id: "../<b>one", reason: "done", check: "passed", files: 1, steps: 2, dollars: 0.04 },
    { id: "two", reason: "done", check: "passed" },
    { id: "red", reason: "check_failed", check: "failed" },
    { id: "lost", reason: "failed", message: expect.stringContaining("Cannot check out nowhere") },
  ]);
  expect(box.read(`tasks.out/${results[2].patch}`)).toMatch(/^-one$[\s\S]*^\+red$/m);
  rmSync(box.path("made.txt"));
  box.git("apply", `tasks.out/${results[1].patch}`);
  expect(box.read("made.txt")).toBe("two");
  for (const result of results.slice(0, 3)) expect((await batch.verdicts(result)).integrity.status).toBe("verified");
  expect(box.read("tasks.out/report.html")).not.toMatch(/<script|<b>one/);
  expect(readdirSync(box.path("~/.cache/sworn/checkouts"))).toEqual([]);

  // Even with its results lost, a finished session is not run again.
  const calls = model.requests.length;
  box.write("tasks.out/results.jsonl", `${jsonl([results[0]])}{"id":"tw`);
  await batch.run();
  expect(model.requests.length).toBe(calls);
  expect(batch.results().map(({ reason }) => reason)).toEqual(results.map(({ reason }) => reason));
});

test.each(["SIGKILL", "SIGINT"])("after %s a checkout is rebuilt, and no command runs twice", async (signal) => {
  const box = scratch({ "log.txt": "base\n", "other.txt": "base\n" });
  box.commit();
  box.write("tasks.jsonl", jsonl([{ id: "a", prompt: "go", repo: ".", revision: "HEAD" }]));
  const model = await box.model([bash("echo once >> log.txt"), { hang: true }, bash("cat log.txt other.txt")]);
  const batch = batchIn(box, model);
  const first = batch.run();
  await expect.poll(() => model.requests.length).toBe(2);
  expect((await batch.run()).stderr).toContain("Another process is running the batch");
  first.child.kill(signal);
  await first;
  for (const name of ["log.txt", "other.txt"]) box.write(name, "the branch has moved\n");
  box.commit();
  expect(await batch.run()).toMatchObject({ code: 0 });
  expect(model.requests[3]?.result?.trim()).toBe("base\nonce\nbase");
  const [result] = batch.results();
  expect([(await batch.verdicts(result)).integrity.status, result.notes]).toEqual(["verified", undefined]);
});

test("one budget covers all tasks and all runs, and raising it lets the rest go on", async () => {
  const box = scratch(inFolders(["a", "b", "c", "d", "e"]));
  const model = await box.model(() => ({ text: "ok", usage: { input: 1, output: 250 } }));
  const batch = batchIn(box, model);
  await batch.run("--budget", "0.80");
  expect(
    batch
      .results()
      .map(({ reason }) => reason)
      .sort(),
  ).toEqual(["budget", "budget", "done", "done", "done"]);
  expect((await batch.run()).stdout).toContain("3 done, 2 failed, $0.7500 of $0.8000");
  expect(await batch.run("--budget", "2")).toMatchObject({ code: 0 });
  expect(model.requests.length).toBe(5);
});

test("one rate covers all tasks", async () => {
  const box = scratch(inFolders(["a", "b", "c", "d"]));
  const batch = batchIn(box, await box.model([]));
  await batch.run("--rate", "120");
  const times = (name: string) => batch.results().map((result) => Date.parse(result[name]));
  expect(Math.max(...times("ended")) - Math.min(...times("started"))).toBeGreaterThanOrEqual(1490);
});

test("nothing starts with a wrong line, an unpriced budget or a folder of other files", async () => {
  const box = scratch(inFolders(["a"]));
  const model = await box.model([]);
  const run = (...flags: string[]) =>
    box.sworn(["batch", "tasks.jsonl", "--base-url", model.url, "-m", "scripted", ...flags]);
  expect(await run("--budget", "1")).toMatchObject({ code: 2, stderr: expect.stringContaining("needs a price") });
  expect(await run("--out", "a")).toMatchObject({ code: 2, stderr: expect.stringContaining("other files") });
  box.write("tasks.jsonl", `${box.read("tasks.jsonl")}oops\n`);
  expect(await run()).toMatchObject({ code: 2, stderr: expect.stringContaining("line 2") });
  expect([model.requests.length, existsSync(box.path("tasks.out"))]).toEqual([0, false]);
});
