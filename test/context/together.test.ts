import { expect, test } from "vitest";
import { bash, bodies, call, scratch } from "../support/index.ts";
import { emit, isSummaryRequest } from "./support.ts";

const read = (path: string) => call("read", { path });
const LONG = "a line of the file\n".repeat(200);

test("a file that the model can still see is not sent again, unless it changed or was masked", async () => {
  const box = scratch({ a: LONG, twin: LONG });
  const model = await box.model([
    ...[read("a"), read("a"), read("twin"), bash("sed -i 1s/a/A/ a"), read("a"), "done"],
    ...["A summary.", read("twin")],
  ]);
  const session = await box.start();
  await session.send("go");
  const [first, again, twin, , changed] = model.requests[5].results;
  expect([first, twin, changed]).toEqual([LONG, LONG, `A${LONG.slice(1)}`]);
  const event = Number(/Unchanged.*"event":(\d+)/.exec(again)?.[1]);
  expect((await session.main.call("recall", { event })).text).toContain(LONG);
  expect((await session.main.call("read", { path: "twin" })).text).toBe(LONG);
  await session.command("/compact");
  await session.send("go");
  expect(model.requests.at(-1).result).toBe(LONG);
});

test("instructions below the working folder are named once, when the model first comes to them", async () => {
  const box = scratch({
    "api/agents.md": "Rules",
    "api/v1/a": "a",
    "api/b": "b",
    "ui/CLAUDE.md": "Rules",
    "db/c": "c",
  });
  const model = await box.model([read("db/c"), read("api/v1/a"), read("api/b"), bash("ls ui/"), "done", read("api/b")]);
  await box.run("go");
  await box.run("--continue", "again");
  const named = ({ raw }) => String(raw).match(/\w+\/\w+\.md(?=\\" has instructions)/g) ?? [];
  expect([1, 2, 3, 6].map((n) => named(model.requests[n]))).toEqual([
    [],
    ["api/agents.md"],
    ["api/agents.md"],
    ["api/agents.md", "ui/CLAUDE.md"],
  ]);
});

test.each(["A summary.", ""])("what the user said to a plan outlasts every summary (%j)", async (summary) => {
  const box = scratch();
  let step = 0;
  const model = await box.model((request) => {
    if (isSummaryRequest(request)) return { text: summary };
    return ++step === 1 ? "A plan" : step > 60 ? "done" : call("emit", { tag: step, bytes: 350, pad: "x".repeat(700) });
  });
  const approver = { ask: async () => ({ by: "test", allow: true, text: "Never touch billing." }) };
  const user = { name: "user", setup: () => ({ provides: { approver } }) };
  const session = await box.start({ plan: true, plugins: [user], tools: [emit], contextWindow: 8000 });
  await session.send("go");
  expect(bodies(session, "mask").filter(({ span }) => span).length).toBeGreaterThan(1);
  for (const { raw } of model.requests.slice(1)) expect(String(raw).split("Never touch billing.")).toHaveLength(2);
});

test("compaction, undo, a branch, a fork, another protocol and a resume work together, and verify", async () => {
  const box = scratch({ "AGENTS.md": "PROJECT-RULE", log: "" });
  let step = 0;
  const model = await box.model((request) => {
    if (isSummaryRequest(request)) return "A summary.";
    if (++step % 20 === 0) return "done";
    return { text: "thinking ".repeat(150), ...bash(`echo ${step} >> log; seq ${step} 400`) };
  });
  const sworn = async (...args: string[]) => {
    const { code, stdout, stderr } = await box.sworn(args);
    expect(code, `${args}: ${stdout}${stderr}`).toBe(0);
    return stdout;
  };
  const run = async (...args: string[]) => {
    const route = ["--base-url", model.url, "--model", "scripted", "--context-window", "10000", "--price", "1,1"];
    return JSON.parse((await sworn("run", "--json", ...route, ...args)).trim().split("\n").at(-1));
  };
  const { session, size } = await run("--check", "test -s log", "--budget", "5", "FIRST-RULE");
  const first = box.read("log");
  await run("--continue", "--api", "messages", "LEFT-BEHIND");
  await sworn("undo");
  expect(box.read("log")).toBe(first);
  await run("--continue", "--from", String(size - 1), "--api", "responses", "THIRD-RULE");
  const third = box.read("log");
  const fork = await run("--fork", "--api", "gemini", "FOURTH-RULE");
  await run("--session", fork.session, "/uncompact");
  await run("--session", fork.session, "--api", "chat", "go on");

  const last = String(model.requests.at(-1).raw);
  for (const rule of ["PROJECT-RULE", "FIRST-RULE", "THIRD-RULE", "FOURTH-RULE", "test -s log", "A summary."])
    expect(last).toContain(rule);
  expect(last).not.toContain("LEFT-BEHIND");
  for (const { raw } of model.requests) expect(raw.length / 4).toBeLessThan(10_000);
  for (const _ of [1, 2]) await sworn("undo", fork.session);
  expect(box.read("log")).toBe(third);
  await sworn("undo", fork.session);
  expect(box.read("log")).toBe(first);
  for (const id of [session, fork.session]) await sworn("verify", id);
});

test("passing tests are left out of a log, every other line stays, and the whole is one call away", async () => {
  const rest = "✖ adds: expected 2\nok 7 - slow # SKIP\n30 PASSED, 1 FAILED\n";
  const log = `${Array.from({ length: 30 }, (_, n) => `✔ handles an input of kind number ${n} (1ms)\n`).join("")}${rest}`;
  const box = scratch({ log, "suite.sh": "cat log; exit 1" });
  const model = await box.model([bash("sh suite.sh"), ({ result }) => bash(`cat ${/is in (\S+)/.exec(result)[1]}`)]);
  await box.run("go");
  const [short, whole] = model.requests[2].results;
  expect(short.replace(/in \S+/, "in FILE")).toBe(
    `[27 lines of passing tests left out. The whole output is in FILE ]\n${log.split("\n", 3).join("\n")}\n${rest}[Exit code 1]`,
  );
  expect(whole).toBe(`${log}[Exit code 1]`);
  expect((await box.sworn(["verify"])).code).toBe(0);
});
