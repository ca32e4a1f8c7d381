import { mkdirSync } from "node:fs";
import { join } from "node:path";
import { Client, Connection } from "@temporalio/client";
import { afterAll, expect, test } from "vitest";
import { batchIn, jsonl, linesIn, promptOf } from "../../batch/support.ts";
import { bash, call, scratch } from "../../support/index.ts";
import { startPostgres, startTemporal } from "./servers.ts";

const [postgres, temporal] = await Promise.all([startPostgres(), startTemporal()]);
afterAll(() => Promise.all([postgres.close(), temporal.close()]));
const until = (condition: () => unknown) => expect.poll(condition, { timeout: 200_000, interval: 100 }).toBeTruthy();

async function fleet(queue: string, script: any) {
  const box = scratch({ "readme.txt": "base\n" });
  box.commit();
  const database = await postgres.database();
  const flags = ["--temporal", temporal.address, "--postgres", database.url, "--queue", queue];
  const model = await box.model(script);
  /** Each has a home, and so a signing key, of its own. */
  function worker(name: string) {
    mkdirSync(join(box.root, name), { recursive: true });
    return box.sworn(["worker", ...flags, "--concurrency", "4"], { env: { HOME: join(box.root, name) } });
  }
  return { box, database, model, worker, batch: batchIn(box, model, ...flags, "--heartbeat", "8") };
}

/** The batches' running totals, which must be the sum of their calls. */
async function dollarsUsed({ sql }: any): Promise<number> {
  const [{ used, calls }] = await sql(`select (select sum(used) from sworn_batches) as used,
    (select sum(coalesce(charge, reserve)) from sworn_charges) as calls`);
  expect(used).toBe(calls);
  return Number(used) / 1e12;
}

async function historiesWithout(content: RegExp): Promise<number> {
  const connection = await Connection.connect({ address: temporal.address });
  const decoded = (_, value) => (value?.data && value.metadata ? atob(value.data) : value);
  let count = 0;
  for await (const { history } of new Client({ connection }).workflow.list().intoHistories()) {
    const text = JSON.stringify(history, decoded);
    expect(text).toContain("heartbeatSeconds");
    expect(text).not.toMatch(content);
    count++;
  }
  await connection.close();
  return count;
}

test("200 tasks end once while workers are killed and frozen and both servers crash", {
  timeout: 900_000,
}, async () => {
  const [TASKS, CEILING] = [200, 5000];
  /** Replies that wait, so that a fault is sure to meet tasks in mid-turn. */
  let held: { count: number; until: Promise<unknown> } | undefined;
  const { box, database, model, worker, batch } = await fleet("faults", async (request) => {
    const isDone = (word: string) => request.results.some((text) => text.includes(word));
    if (!isDone("first.txt")) return call("write", { path: "first.txt", content: `${promptOf(request)}\n` });
    if (held) {
      held.count++;
      await held.until;
    }
    // The mark is this reply's alone, so it is in the file twice only if one recorded call ran twice.
    const effect = `echo ${request.n} >> ${box.path("effects/marks")}`;
    return isDone("COPIED") ? "done" : bash(`${effect} && sleep 0.1 && cp first.txt second.txt && echo COPIED`);
  });
  const ids = Array.from({ length: TASKS }, (_, n) => `task${n}`);
  box.write("effects/marks", "");
  box.write(
    "tasks.jsonl",
    jsonl(ids.map((id) => ({ id, prompt: `private words of ${id}`, repo: ".", revision: "HEAD" }))),
  );
  const workers = ["a", "b", "c"].map(worker);
  const start = () => batch.run("--budget", `${CEILING}`, "--add-dir", box.path("effects"));
  let client = start();
  const ended = async (count: number) => {
    const query = "select from sworn_tasks where result is not null";
    await until(async () => (await database.sql(query).catch(() => [])).length >= count);
  };
  async function inMidTurn(fault: () => unknown) {
    let release = () => {};
    held = { count: 0, until: new Promise<void>((resolve) => (release = resolve)) };
    await until(() => held?.count >= 9); // more than two workers can have
    await fault();
    held = undefined;
    release();
  }

  await ended(10);
  await inMidTurn(() => workers[0].child.kill("SIGKILL"));
  workers[0] = worker("d");
  await ended(35);
  await postgres.restart();
  await ended(55);
  workers[2].child.kill("SIGKILL");
  workers[2] = worker("c");
  await ended(75);
  await temporal.restart();
  await ended(100);
  await inMidTurn(async () => {
    expect(client.child.exitCode).toBe(null);
    client.child.kill("SIGKILL");
    await client;
    client = start();
  });

  // This comes last, since a task that is tried again joins the back of the queue.
  await ended(130);
  const key = /signing as (\S+)/.exec(workers[1].output.stderr)?.[1];
  const rekeyed = `select from sworn_commits a join sworn_commits b using (session) where a.at = 0
    and position('${key}' in a.bytes) > 0 and position('"kind":"key"' in b.bytes) > 0`;
  const takenOver = async () => (await database.sql(rekeyed)).length;
  await inMidTurn(() => workers[1].child.kill("SIGSTOP"));
  const before = await takenOver();
  await until(async () => (await takenOver()) > before);
  workers[1].child.kill("SIGCONT");
  expect(await client).toMatchObject({ code: 0 });
  // Whatever the thawed worker would repeat, it has repeated by now.
  for (const { child } of workers) child.kill("SIGTERM");
  await Promise.all(workers);

  const results = batch.results();
  expect(results.map(({ id, reason }) => [id, reason])).toEqual(ids.map((id) => [id, "done"]));
  const marks = box.read("effects/marks").trim().split("\n");
  expect(marks.length).toBeGreaterThanOrEqual(TASKS);
  expect(new Set(marks).size).toBe(marks.length);
  const records = await database.sql(
    "select string_agg(bytes, '' order by at) as bytes from sworn_commits group by session",
  );
  const sessions = records.map(({ bytes }) => linesIn(String(bytes)));
  const done = (lines: any[]) => lines.filter(({ body }) => body?.reason === "done");
  expect(sessions.map((lines) => done(lines).length)).toEqual(ids.map(() => 1));
  let moved = 0;
  for (const result of results) {
    const { integrity, budget } = await batch.verdicts(result);
    expect([result.id, integrity.status, budget.status]).toEqual([
      result.id,
      "verified",
      expect.not.stringMatching("failed"),
    ]);
    expect(box.read(`tasks.out/${result.patch}`).split(`+private words of ${result.id}\n`)).toHaveLength(3);
    if (integrity.data.keys.length > 1) moved++;
  }
  expect(moved).toBeGreaterThan(1);
  const used = await dollarsUsed(database);
  expect(used).toBeLessThanOrEqual(CEILING);
  expect(used).toBeGreaterThanOrEqual(model.requests.length * 0.02);
  expect(await historiesWithout(/private words|first\.txt/)).toBeGreaterThanOrEqual(TASKS);
});

test("a signal answers a question, Ctrl-C cancels, and a tight ceiling holds across workers", async () => {
  let hanging = true;
  const { box, database, model, worker, batch } = await fleet("signals", (request) => {
    if (promptOf(request) === "ask") return request.result ?? call("bash", { command: "echo granted", network: true });
    return hanging ? { hang: true } : { text: "ok", usage: { input: 1, output: 250 } };
  });
  const workers = ["a", "b"].map(worker);
  box.write("tasks.jsonl", jsonl(["ask", "hang"].map((id) => ({ id, prompt: id, cwd: "." }))));
  const first = batch.run("--ask");
  await until(() => first.output.stderr.includes("To answer"));
  const [, id, input] = /--workflow-id (\S+) .*'(.*)'/.exec(first.output.stderr) ?? [];
  await temporal.cli("workflow", "signal", "--workflow-id", id, "--name", "answer", "--input", input);
  await until(async () => (await database.sql("select from sworn_tasks where result is not null")).length);
  await until(() => model.requests.length === 3);
  first.child.kill("SIGINT");
  expect(await first).toMatchObject({ code: 130, stdout: expect.stringContaining("1 done, 0 failed, 1 not ended") });
  expect(batch.results()[0].text).toMatch(/^granted/);
  expect(box.read("tasks.out/bundles/ask.sworn")).toContain("temporal:NAME");
  hanging = false;
  expect(await batch.run()).toMatchObject({ code: 0 });

  const calls = model.requests.length;
  box.write("tasks.jsonl", jsonl([..."abcdefgh"].map((id) => ({ id, prompt: id, repo: ".", revision: "HEAD" }))));
  expect((await batch.run("--out", "tight", "--budget", "0.80")).stdout).toContain("3 done, 5 failed, $0.7500 of");
  expect(model.requests.length).toBe(calls + 3);
  expect(await dollarsUsed(database)).toBeGreaterThan(1);
  expect(await historiesWithout(/granted/)).toBeGreaterThanOrEqual(10);
  for (const { child } of workers) child.kill("SIGTERM");
  expect(await Promise.all(workers)).toMatchObject([{ code: 0 }, { code: 0 }]);
});

test("a run that meets a cancelled workflow starts another, and a stopped worker's task moves on", async () => {
  const { box, model, worker, batch } = await fleet("stops", [bash("echo once >> readme.txt"), { hang: true }, "done"]);
  box.write("tasks.jsonl", jsonl([{ id: "a", prompt: "go", repo: ".", revision: "HEAD" }]));
  const first = batch.run();
  const running = ["workflow", "list", "--query", "TaskQueue = 'stops'"];
  await until(async () => (await temporal.cli(...running)).stdout.includes("sworn-"));
  first.child.kill("SIGINT"); // no worker is there to carry out the cancellation
  expect(await first).toMatchObject({ code: 130 });

  const second = batch.run();
  await until(() => second.output.stderr.includes("Waiting for"));
  const stopped = worker("a");
  await until(() => model.requests.length === 2);
  stopped.child.kill("SIGTERM");
  expect(await stopped).toMatchObject({ code: 0 });
  const next = worker("b");
  expect(await second).toMatchObject({ code: 0 });
  expect(box.read("tasks.out/patches/a.patch")).toMatch(/\n base\n\+once\n$/);
  next.child.kill("SIGTERM");
  await next;
});
