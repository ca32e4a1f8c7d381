import { expect, test } from "vitest";
import { FileLedger } from "../../src/hosts/batch/file-ledger.ts";
import { chainsOf, fileNameOf, jobOf, readTasks } from "../../src/hosts/batch/tasks.ts";
import { scratch } from "../support/index.ts";
import { jsonl } from "./support.ts";

const task = { id: "1", prompt: "go", cwd: "." };

test("a file as people save it gives the same tasks", () => {
  const box = scratch({
    clean: jsonl([task]),
    saved: '\uFEFF\r\n {"ID": 1, "Prompt": "go", "cwd": ".", "check": null, "model": ""}\r\n\r\n',
  });
  expect(readTasks(box.path("saved"))).toEqual(readTasks(box.path("clean")));
  box.write("wide", Buffer.from(`\uFEFF${jsonl([task])}`, "utf16le"));
  expect(() => readTasks(box.path("wide"))).toThrow("Save it as UTF-8");
});

test("every wrong line is named", () => {
  const remote = { prompt: "go", repo: "https://example.com/a.git", revision: "main" };
  const wrong: [object, string][] = [
    [task, "also on line 1"],
    [{ id: "a", cwd: "." }, "prompt is missing"],
    [{ ...task, id: "b", cwd: "gone" }, "is not a folder"],
    [{ ...task, id: "c", chek: "true" }, "chek is not one of the fields"],
    [{ ...task, id: "d", budget: "1,5" }, "not an amount"],
    [{ ...remote, id: "e", cwd: "." }, "either cwd"],
    [{ ...remote, id: "f", revision: null }, "go together"],
    [{ ...remote, id: "g", revision: "--all" }, "must not start"],
    [{ ...remote, id: "h", repo: "https://me:pw@example.com/a.git" }, "login"],
    [[], "not a JSON object"],
  ];
  const box = scratch({ tasks: `${jsonl([task, ...wrong.map(([line]) => line)])}{` });
  for (const [at, cause] of [...wrong.map(([, cause]) => cause), "not JSON"].entries())
    expect(() => readTasks(box.path("tasks"))).toThrow(new RegExp(`line ${at + 2}: .*${cause}`));
});

test("tasks in one folder, or in folders inside it, form a chain in the file's order", () => {
  const jobs = ["/a/b", "/ab", "/a", "/ab", undefined, undefined].map((cwd, id) =>
    jobOf("batch", { ...task, id: `${id}`, cwd, fingerprint: `${id}` }),
  );
  const ids = [...chainsOf(jobs).values()].map((chain) => chain.map((job) => job.task.id).join());
  expect(ids).toEqual(["0,2", "1,3", "4", "5"]);
});

test("a call waits for live reserves, and a dead run's reserve stays spent under the same ceiling", async () => {
  const path = scratch().path("ledger");
  const first = await FileLedger.open(path, { ceiling: 100n });
  expect([await first.reserve("a", 10n, 60n), await first.reserve("b", 10n, 60n)]).toEqual([60n, "wait"]);
  await first.settle("a", 5n);
  expect(await first.reserve("b", 10n, 60n)).toBe(60n);
  const second = await FileLedger.open(path, {});
  expect(await second.spent()).toBe(65n);
  expect([await second.reserve("c", 36n, 60n), await second.reserve("c", 10n, 60n)]).toEqual([undefined, 35n]);
});

test("an id in any script names its files, and none leaves the folder", () => {
  const ids = ["移行".repeat(30), "../a b/%2F#?", "..", "a🙂"];
  expect(ids.map(fileNameOf)).toEqual([ids[0], "%2E.%2Fa%20b%2F%252F%23%3F", "%2E.", "a%F0%9F%99%82"]);
  const box = scratch({ tasks: jsonl([ids[0], "\u00c9", "e\u0301"].map((id) => ({ ...task, id }))) });
  expect(() => readTasks(box.path("tasks"))).toThrow(/tasks\n {2}line 3: .* also on line 2$/);
});
