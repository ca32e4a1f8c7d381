import { existsSync, renameSync, rmSync } from "node:fs";
import { expect, test } from "vitest";
import { OutputFolder } from "../../src/hosts/batch/folder.ts";
import { failure } from "../../src/hosts/batch/result.ts";
import { crash } from "../delegation/support.ts";
import { bash, scratch } from "../support/index.ts";
import { batchIn, jsonl, promptOf } from "./support.ts";

test("a batch that was moved repeats nothing, keeps a removed line's result, and needs its ledger", async () => {
  const tasks = ["a", "b"].map((id) => ({ id, prompt: id, cwd: "." }));
  const box = scratch({ "here/tasks.jsonl": jsonl(tasks) });
  const model = await box.model(() => "ok");
  const batch = batchIn(box, model);
  await batch.run("--cd", "here");
  renameSync(box.path("here"), box.path("there"));
  box.write("there/tasks.jsonl", jsonl(tasks.slice(1)));
  expect((await batch.run("--cd", "there")).stdout).toContain("1 done, 0 failed");
  expect(box.read("there/tasks.out/results.jsonl")).toMatch(/^{"id":"b".*\n{"id":"a".*\n$/);

  rmSync(box.path("~/.local/share/sworn/batches"), { recursive: true });
  box.write("there/tasks.jsonl", jsonl([{ ...tasks[0], prompt: "more" }]));
  expect(await batch.run("--cd", "there")).toMatchObject({ code: 2, stderr: expect.stringContaining("ledger") });
  expect(model.requests.length).toBe(2);
});

test("an edited line's result never stands beside the old line's patch", () => {
  const box = scratch();
  const folder = new OutputFolder(box.path("out"), { temporal: false });
  const [old, edited] = ["old", "edited"].map((session) => ({ session, task: { id: "a" } as any }));
  folder.save({ ...failure(old, ""), outputs: { patch: Buffer.from("old"), bundle: Buffer.from("old") } });
  folder.save(failure(edited, "git was away"));
  expect([folder.resultOf(old), existsSync(box.path("out/patches/a.patch"))]).toEqual([undefined, false]);
});

test("a task goes on under a raised budget, and says whose changes its patch may hold", async () => {
  const tasks = (budget: number) =>
    jsonl([
      { id: "a", prompt: "a", cwd: ".", budget },
      { id: "b", prompt: "b", cwd: "." },
    ]);
  const box = scratch({ "tasks.jsonl": tasks(0.3), log: "" });
  const model = await box.model((request) => {
    if (request.results.length === 2) return "done";
    return { ...bash(`echo ${promptOf(request)} >> log`), usage: { input: 1, output: 250 } };
  });
  const batch = batchIn(box, model);
  await batch.run();
  expect(batch.results()).toMatchObject([
    { reason: "budget", dollars: 0.25, message: expect.stringContaining("in its line") },
    { reason: "done" },
  ]);
  box.write("tasks.jsonl", tasks(2));
  expect(await batch.run()).toMatchObject({ code: 0 });
  expect(box.read("log")).toBe("a\nb\nb\na\n");
  expect(batch.results()[0].notes).toEqual(["The patch may also hold others' changes to: log."]);
});

test("outputs that a task cleans away come back from the records", async () => {
  const box = scratch({
    "tasks.jsonl": jsonl(["touch made", "git clean -fdxq -e made"].map((prompt, id) => ({ id, prompt, cwd: "." }))),
  });
  box.commit();
  const model = await box.model((request) => (request.results.length ? "done" : bash(promptOf(request))));
  const batch = batchIn(box, model);
  expect((await batch.run()).stdout).toContain("1 done, 0 failed, 1 not ended");
  expect(await batch.run()).toMatchObject({ code: 0 });
  expect([model.requests.length, box.read("tasks.out/patches/0.patch")]).toEqual([
    4,
    expect.stringContaining("b/made"),
  ]);
});

test("a batch that failed on a wrong model goes on with the right one", async () => {
  const box = scratch({ "tasks.jsonl": jsonl([{ id: "a", prompt: "go", cwd: "." }]) });
  const wrong = await box.model(() => ({ status: 404, json: { error: { message: "no such model" } } }));
  expect(await batchIn(box, wrong).run("--model", "typo")).toMatchObject({ code: 1 });
  const right = await box.model(["ok"]);
  expect(await batchIn(box, right).run()).toMatchObject({ code: 0 });
  expect(right.requests.map(({ body }) => body.model)).toEqual(["scripted"]);
});

test("a task that another machine takes up in mid-call says what its patch may lack", async () => {
  const box = scratch({ "tasks.jsonl": jsonl([{ id: "a", prompt: "go", cwd: "." }]) });
  const batch = batchIn(box, await box.model([bash("touch began; sleep 600"), "done"]));
  await crash(batch.run(), () => existsSync(box.path("began")));
  const { keys } = JSON.parse((await box.sworn(["verify", "--print-trust"])).stdout);
  box.write("~/.config/sworn/config.jsonc", JSON.stringify({ trustedKeys: keys }));
  for (const path of ["~/.cache", "~/.local/share/sworn/signing-key.json"]) rmSync(box.path(path), { recursive: true });
  expect(await batch.run()).toMatchObject({ code: 0 });
  expect(batch.results()[0].notes).toContain(
    "A call was cut off on another machine, and the patch may lack what it wrote.",
  );
});
