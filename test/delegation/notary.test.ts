import { expect, test } from "vitest";
import { notarised, PROVEN, statuses } from "../notary/support.ts";
import { bodies, call } from "../support/index.ts";
import { cast } from "./support.ts";

test("children, a workflow, a job and a scheduled run all verify through a notary", async () => {
  const calls = [
    { name: "agent", args: { task: "@a", background: true } },
    { name: "agent", args: { task: "@a", inherit: true } },
    { name: "workflow", args: { script: 'await Promise.all([agent("@a"), agent("@a")])' } },
    { name: "bash", args: { command: "sleep 60", background: true } },
  ];
  const { box, start, audit } = await notarised(
    cast({ main: [{ calls }], a: [call("read", { path: "f" })] }),
    {},
    { f: "x" },
  );
  const session = await start();
  await session.send("go");
  const [id] = /\b[0-9a-f]{8}\b/.exec(await session.command("/schedule in 0s -- @a"));
  await session.close();
  expect(bodies(session, "agents.done").map(({ reason }) => reason)).toEqual(Array(4).fill("done"));
  expect(statuses(await audit(session.id))).toMatchObject(PROVEN);
  expect(await box.sworn(["schedule", "run", "--once"])).toMatchObject({ code: 0 });
  expect(statuses(await audit(id))).toMatchObject(PROVEN);
});

test("a schedule's budget comes out of a session that goes through a notary", async () => {
  const { box, url, start, audit } = await notarised(() => "ok");
  const session = await start({ budget: "4" });
  await session.send("go");
  expect(await session.command("/schedule in 1h --budget 3 -- later")).toContain("$3.00, taken from");
  await session.send("more");
  await session.close();
  expect(statuses(await audit(session.id))).toMatchObject(PROVEN);
  const added = await box.sworn(["schedule", "add", "in 0s", "now", "--notary", url, "--budget", "1"]);
  expect(added.stdout, added.stderr).toContain("share $1.00.");
  expect(await box.sworn(["schedule", "run", "--once"])).toMatchObject({ code: 0 });
});

test("a schedule keeps the notary that its session kept when it was resumed", async () => {
  const { box, start, open, audit } = await notarised(() => "ok");
  const first = await start();
  await first.send("go");
  await first.close();
  const [id] = /\b[0-9a-f]{8}\b/.exec(await (await open({ notary: undefined })).command("/schedule in 0s -- now"));
  expect(await box.sworn(["schedule", "run", "--once"])).toMatchObject({ code: 0 });
  expect(statuses(await audit(id))).toMatchObject(PROVEN);
});
