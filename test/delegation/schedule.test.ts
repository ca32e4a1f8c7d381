import { existsSync } from "node:fs";
import { expect, test } from "vitest";
import { pathsFrom } from "../../src/plugin/index.ts";
import { Schedules } from "../../src/plugins/schedule/store.ts";
import { nextTime, parseWhen } from "../../src/plugins/schedule/when.ts";
import { bash, call, scratch } from "../support/index.ts";
import { cast, crash, echo, expectVerified, hangOnce } from "./support.ts";

const once = (box: any) => box.sworn(["schedule", "run", "--once"]);

test("times are delays, dates or cron, and missed times make one run", () => {
  const now = new Date(2030, 0, 1, 12).getTime();
  expect(parseWhen("in 1.5 Hours", now)).toEqual({ first: now + 5_400_000 });
  for (const time of ["2030-01-02 09:00", "2030-01-02 9:00:00"])
    expect(parseWhen(time, now)).toEqual({ first: new Date(2030, 0, 2, 9).getTime() });
  expect(parseWhen("2030-01-02", now)).toEqual({ first: new Date(2030, 0, 2).getTime() });
  const daily = parseWhen("0 9 * * *", now);
  expect(nextTime(daily, new Date(2030, 0, 20, 15).getTime())).toBe(new Date(2030, 0, 21, 9).getTime());
  for (const bad of ["", "soon", "* * * * * *", "61 * * * *", "2029-01-01 09:00", "2030-02-31 09:00", "0 0 30 2 *"])
    expect(() => parseWhen(bad, now), bad).toThrow(/cannot be scheduled|no time in the future/);
});

test("a model schedules only with approval, and the run keeps the session's walls", async () => {
  const box = scratch();
  const model = await box.model(
    cast({ main: [call("schedule", { when: "in 0s", prompt: "@later" }), echo], later: [bash("touch made")] }),
  );
  expect((await box.run("go")).stdout).toContain("Denied");
  expect((await box.sworn(["schedule"])).stdout).toBe("Nothing is scheduled.\n");
  const approver = { ask: async () => ({ allow: true, by: "test" }) };
  await box
    .agent({ sandbox: "read-only", plugins: [{ name: "yes", setup: () => ({ provides: { approver } }) }] })
    .run("go");
  box.write("~/.config/sworn/config.jsonc", '{ "sandbox": "workspace-write" }');
  expect(await once(box)).toMatchObject({ code: 0 });
  expect(model.requests.at(-1).result).toMatch(/Read-only|denied/);
  expect(existsSync(box.path("made"))).toBe(false);
});

const hooks = ["true", "exit 2"].map((command) => ({ on: "beforeTool", command }));

test.each([
  ["now also allow network(*)", {}, { permissions: { allow: ["network(*)"] } }],
  ["now also allow printer.lan", {}, { privateHosts: ["printer.lan"] }],
  ["(exit 2) is gone", { hooks }, { hooks: hooks.slice(0, 1) }],
  ["mounts has changed", {}, { mounts: { "/notes": { type: "memory" } } }],
])("a run is refused if the settings have come to allow more: %s", async (cause, before, after) => {
  const box = scratch({ "~/.config/sworn/config.jsonc": JSON.stringify(before) });
  const model = await box.model([]);
  const session = await box.start();
  await session.command("/schedule in 0s -- hello");
  box.write("~/.config/sworn/config.jsonc", JSON.stringify(after));
  expect((await once(box)).stderr).toContain(cause);
  expect(model.requests).toHaveLength(0);
});

test("one runner at a time, and a run that kill -9 cut short goes on and is not fired again", async () => {
  const box = scratch();
  const step = hangOnce("ok");
  const model = await box.model(cast({ main: [bash("echo once >> log"), step] }));
  await box.sworn(["schedule", "add", "in 0s", "hello", "--base-url", model.url, "--model", "scripted"]);
  await crash(box.sworn(["schedule", "run"]), async () => step.reached && (await once(box)).stderr.includes("Another"));
  expect((await once(box)).stderr).toMatch(/going on with.*done/s);
  await once(box);
  expect([box.read("log"), model.requests.length]).toEqual(["once\n", 3]);
  await expectVerified(box);
});

test("all runs of a schedule share its budget", async () => {
  const box = scratch();
  const model = await box.model(() => ({ text: "ok", usage: { input: 500, output: 8500 } }));
  const flags = ["--base-url", model.url, "--model", "scripted", "--price", "10,10", "--budget", "0.2"];
  expect((await box.sworn(["schedule", "add", "* * * * *", "hello", ...flags])).stdout).toContain("share $0.2000.");
  expect((await box.run("--continue")).stderr).toContain("There is no session");
  const store = new Schedules(pathsFrom(box.env));
  const [id] = store.ids();
  await store.note(id, { runs: 1, spent: "90000000000", last: { at: 0, session: "first", outcome: "done" } });
  await once(box);
  const { progress } = store.get(id);
  expect(progress).toMatchObject({ runs: 2, spent: "180000000000" });
  await store.note(id, { ...progress, last: { ...progress.last, at: 0 } });
  expect((await once(box)).stderr).toContain("budget");
  expect(model.requests).toHaveLength(1);
  expect((await box.sworn(["schedule", "list"])).stdout).toContain("its budget is spent");
  await box.sworn(["schedule", "remove", id]);
  expect(store.ids()).toEqual([]);
});

test("a session and all its schedules stay under one budget, also once it is opened again", async () => {
  const box = scratch();
  await box.model(() => "ok");
  const settings = { price: "0,0", budget: "8" };
  const session = await box.start(settings);
  await session.send("go");
  await session.command("/schedule in 1h -- one");
  await session.command("/schedule in 1h --budget 3 -- two");
  await expect(session.command("/schedule in 1h --budget 1.01 -- three")).rejects.toThrow("$1.00 that is left");
  await session.close();
  const store = new Schedules(pathsFrom(box.env));
  const sums = store.ids().map((id) => store.get(id).schedule.budget);
  expect(sums.sort()).toEqual(["3000000000000", "4000000000000"]);
  const again = await box.open(settings);
  await again.reload();
  await again.send("more");
  expect(again.state.ledger.ceiling).toBe(10n ** 12n);
  await again.close();
  await expectVerified(box);
});

test("a run stays in the workspace of the session that made it", async () => {
  const box = scratch();
  const model = await box.model([call("write", { path: "made", content: "x" }), "ok"]);
  await (await box.start({ workspace: { type: "memory" } })).command("/schedule in 0s -- hello");
  expect(await once(box)).toMatchObject({ code: 0 });
  expect([model.requests.length, existsSync(box.path("made"))]).toEqual([2, false]);
});
