import { existsSync } from "node:fs";
import { expect, test } from "vitest";
import { bodies, call, scratch } from "../support/index.ts";
import { cast, crash, echo, expectVerified, hangOnce, recordOf, until } from "./support.ts";

const workflow = (script: string) => call("workflow", { script });

test("a hundred calls cost one step, and each is gated and recorded", async () => {
  const box = scratch({ count: "<0>" });
  const model = await box.model(
    cast({
      main: [
        workflow(`await Promise.all(Array.from({ length: 100 }, (_, n) => tools.edit({ path: "count", old: "<" + n + ">", new: "<" + (n + 1) + ">" })));
          console.log(await tools.bash({ command: "rm count" }).catch((error) => error.status));
          return { host: [typeof process, typeof require, typeof fetch] }`),
        echo,
      ],
    }),
  );
  const session = await box.start({ permissions: { deny: ["bash(rm *)"] } });
  expect((await session.send("go")).text).toContain(
    'denied\n{"host":["undefined","undefined","undefined"]}\n[100 of 101',
  );
  expect([box.read("count"), model.requests.length, bodies(session, "subresult").length]).toEqual(["<100>", 2, 101]);
});

test.each([
  ["for (;;);", "computed for over"],
  ["for (;;) await null;", "computed for over"],
  ["new ArrayBuffer(257 * 2 ** 20)", "out of memory"],
  ["(function again() { again(); })()", "stack"],
  ["await new Promise(() => {})", "nothing will settle"],
  ["\nlet x = ;", "(line 2)"],
  ['await tools.workflow({ script: "1" })', "cannot start another"],
])("%j is stopped with its cause", async (script, cause) => {
  const box = scratch();
  await box.model(cast({ main: [workflow(script), echo] }));
  const workflowSeconds = cause.startsWith("computed") ? 0.2 : 30;
  expect((await box.agent({ workflowSeconds }).run("go")).text).toContain(cause);
});

test("a script that spins can be cancelled", async () => {
  const box = scratch();
  await box.model([workflow('await tools.write({ path: "began", content: "" }); for (;;);')]);
  const session = await box.start();
  void session.send("go");
  await until(() => existsSync(box.path("began")));
  await session.cancel();
  expect(bodies(session, "result")).toMatchObject([{ status: "cancelled" }]);
});

test("after kill -9 it goes on by the same path, however its calls raced, and repeats none", async () => {
  const box = scratch();
  const step = hangOnce("last");
  const script = `const mark = Math.random() + " " + Date.now() + " " + +new Date();
    const log = (word) => tools.bash({ command: "echo " + word + " " + mark + " >> log" });
    const first = await Promise.race([agent("@slow"), agent("@quick")]);
    await tools.write({ path: "raced", content: "" }); await log(first); await log(await agent("@last") + first);`;
  const slow = () => until(() => recordOf(box).includes('"kind":"subresult"')).then(() => "slow");
  await box.model(cast({ main: [workflow(script), echo], slow: [slow], quick: ["quick"], last: [step] }));
  await crash(box.run("go"), () => step.reached);
  expect((await box.run("--continue")).stdout).toContain("[6 of 6 calls succeeded]");
  expect(box.read("log")).toMatch(/^quick (.+)\nlastquick \1\n$/);
  await expectVerified(box);
});

test("a command that was open at the crash is unknown, and is not run again", async () => {
  const box = scratch();
  const script = 'await tools.bash({ command: "echo once >> log; sleep 60" }).catch(() => {}); return "went on"';
  await box.model(cast({ main: [workflow(script), echo] }));
  await crash(box.run("go"), () => existsSync(box.path("log")) && box.read("log"));
  expect((await box.run("--continue")).stdout).toMatch(/went on.*call 1, unknown: bash/s);
  expect(box.read("log")).toBe("once\n");
});
