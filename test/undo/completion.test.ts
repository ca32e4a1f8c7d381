import { existsSync } from "node:fs";
import { expect, test, vi } from "vitest";
import { bash, bodies, call, scratch } from "../support/index.ts";

const write = (path: string) => call("write", { path, content: "x" });

test("a failed check goes back to the model in the same turn, and a pass is success", async () => {
  const box = scratch();
  const model = await box.model(["all tests pass", write("fixed"), "now they do"]);
  const { code, stdout, stderr } = await box.run("--price", "1,1", "--check", "ls fixed", "go");
  expect([code, stdout], stderr).toEqual([0, "now they do\n"]);
  expect(String(model.requests[1].raw)).toContain("No such file");
  expect(stderr).toMatch(/1 file changed · check passed: ls fixed · \$0\.\d+/);
});

test("a check that never passes ends with status 1 after three rounds, and holds after a resume", async () => {
  const box = scratch();
  const model = await box.model(() => "all tests pass");
  expect(await box.run("--check", "false", "go")).toMatchObject({
    code: 1,
    stderr: expect.stringContaining("check FAILED"),
  });
  expect(model.requests).toHaveLength(4);
  expect((await box.run("--continue")).code).toBe(1);
  expect((await box.run("--check", " ", "go")).code).toBe(2);
});

test.each([
  { check: "sleep 30", checkTimeout: 0.1 },
  { check: "true", onlyTools: ["read"] },
])("a check that does not finish is no pass: %o", async (settings) => {
  const box = scratch();
  await box.model([]);
  const session = await box.start({ ...settings, checkRounds: 0 });
  expect((await session.send("go")).reason).toBe("check_failed");
});

test("/goal sets and clears the check, and the summary points out tests that were deleted or changed", async () => {
  const box = scratch({ "test/a.js": "a", "src/b.test.ts": "b", "src/latest.ts": "c" });
  await box.model([bash("rm test/a.js; echo >> src/b.test.ts; echo >> src/latest.ts; touch test/new.js")]);
  const session = await box.start();
  await session.command("/goal test ! -e test/a.js");
  await session.send("go");
  await session.command("/goal off");
  await session.send("go");
  const [first, second] = bodies(session, "check.summary");
  expect(first).toMatchObject({
    files: 4,
    check: { passed: true },
    tests: { deleted: ["test/a.js"], changed: ["src/b.test.ts"] },
  });
  expect(second).toEqual({ turn: expect.any(Number), files: 0 });
});

test("plan mode stops tools, commands and subagents from writing, and survives a resume", async () => {
  const box = scratch({ seen: "text" });
  const sent = vi.fn(() => "sent");
  const send = { name: "send", description: "Sends.", input: { type: "object" }, run: sent };
  const run = async (_, { lane }) => (await lane.session.lane("sub", { from: { lane: "main" } }).send("work")).text;
  const helper = { name: "helper", description: "Helps.", input: { type: "object" }, readOnly: true, run };
  const model = await box.model([
    write("a"),
    bash("cat seen; touch b"),
    call("send"),
    call("helper"),
    bash("touch c"),
    "sub",
    "Plan",
    bash("touch d"),
    "Plan",
    write("e"),
  ]);
  const session = await box.start({ plan: true, tools: [send, helper] });
  expect(await session.send("go")).toMatchObject({ reason: "done", text: "Plan" });
  await session.close();
  expect(model.requests[2].result).toMatch(/text[\s\S]*(Read-only|denied|not permitted)/);
  expect((await box.run("--continue", "do it")).stderr).toContain("--approve");
  expect([sent.mock.calls.length > 0, ...["a", "b", "c", "d"].map((name) => existsSync(box.path(name)))]).not.toContain(
    true,
  );

  expect((await box.sworn(["plan", "--approve"])).code).toBe(0);
  await box.run("--continue", "do it");
  expect(box.read("e")).toBe("x");
});

test("the user's objection goes back to the model, and approval lets the same turn carry on", async () => {
  const box = scratch();
  const model = await box.model(["Plan 1", write("early"), "Plan 2", write("a")]);
  const answers = [{ allow: false, text: "Smaller, please." }, { allow: true }];
  const approver = { ask: async () => ({ by: "test", ...answers.shift() }) };
  const session = await box.start({
    check: "ls a",
    plugins: [{ name: "user", setup: () => ({ provides: { approver } }) }],
  });
  await session.command("/plan");
  expect((await session.send("go")).reason).toBe("done");
  expect(String(model.requests[1].raw)).toContain("Smaller, please.");
  expect([existsSync(box.path("early")), box.read("a")]).toEqual([false, "x"]);
  expect(bodies(session, "check.result")).toMatchObject([{ passed: true }]);
});

test("a plan that nobody approved does not pass for a checked success", async () => {
  const box = scratch();
  await box.model(["Plan"]);
  expect((await (await box.start({ plan: true, check: "true" })).send("go")).reason).toBe("blocked");
});

test("a pass is not reported for a turn that went on after it and was stopped", async () => {
  const box = scratch();
  await box.model(["done", write("later"), { status: 401 }]);
  const more = { name: "more", setup: () => ({ hooks: { beforeEnd: () => ({ feedback: "One more thing." }) } }) };
  const session = await box.start({ check: "test ! -e later", plugins: [more] });
  expect((await session.send("go")).reason).toBe("failed");
  expect(bodies(session, "check.result")).toMatchObject([{ passed: true }]);
  expect(bodies(session, "check.summary")[0].check).toBeUndefined();
});

test("what the model does to its shell does not reach the check", async () => {
  const box = scratch({ "other/wanted": "" });
  await box.model([bash("ls() { :; }; export -f ls; cd other")]);
  expect((await box.run("--check", "ls wanted", "go")).code).toBe(1);
});

test("a fork from before plan mode is still in it", async () => {
  const box = scratch();
  await box.model(["hello", write("a")]);
  const session = await box.start();
  await session.send("go");
  const before = String(session.main.state.leaf);
  await session.command("/plan");
  await session.close();
  expect((await box.run("--fork", "--from", before, "go")).stderr).toContain("--approve");
  expect(existsSync(box.path("a"))).toBe(false);
});
