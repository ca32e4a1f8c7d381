import { existsSync, readdirSync, readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { bash, bodies, call, scratch } from "../support/index.ts";
import { cast, crash, echo, expectVerified, hangOnce, until } from "./support.ts";

const agent = (args: any) => call("agent", args);

test("a child starts fresh, or from its parent's context, and only its answer comes back", async () => {
  const box = scratch({ "a.txt": "inner detail" });
  const sees = ({ raw }) => `sees ${String(raw).includes("marmalade")}`;
  const model = await box.model(
    cast({
      main: [agent({ task: "@a" }), agent({ task: "@b", inherit: true })],
      a: [call("read", { path: "a.txt" }), sees],
      b: [sees],
    }),
  );
  expect((await box.run("marmalade")).code).toBe(0);
  expect(model.requests.at(-1).results).toEqual(["sees false", "sees true"]);
  expect(String(model.requests.at(-1).raw)).not.toContain("inner detail");
  expect(model.requests[1].body.messages[0]).toEqual(model.requests[0].body.messages[0]);
  await expectVerified(box);
});

test("an answer is as old as what the child read", async () => {
  const box = scratch({ "a.txt": "x" });
  await box.model(cast({ main: [agent({ task: "@a" })], a: [call("read", { path: "a.txt" })] }));
  const session = await box.start();
  await session.send("go");
  const [read, answer] = bodies(session, "result");
  expect(answer.asOf).toEqual(read.asOf);
  expect(answer.asOf).toHaveLength(1);
});

test("a child at its step limit, or in a loop, gives its real stop reason and its partial work", async () => {
  const box = scratch({ "a.txt": "x" });
  const again = Array(400).fill({ text: "half way", ...call("read", { path: "a.txt" }) });
  const model = await box.model(cast({ main: [agent({ task: "@a" }), echo], a: again }));
  expect((await box.agent({ maxSteps: 3 }).run("go")).text).toMatch(/"limit".*half way.*read /s);
  expect((await box.agent().run("go")).text).toContain('"stuck"');
  expect(model.requests.length).toBeLessThan(20);
});

test("depth is capped", async () => {
  const box = scratch();
  const model = await box.model(cast({ main: [agent({ task: "@a" }), echo], a: [agent({ task: "@a" }), echo] }));
  expect((await box.agent().run("go")).text).toContain("at most 2 deep");
  expect(model.requests).toHaveLength(6);
});

test("fifty children run at once, and stay under one budget", async () => {
  const box = scratch();
  const calls = Array.from({ length: 50 }, (_, n) => ({ name: "agent", args: { task: `@a ${n}` } }));
  let arrived = 0;
  const together = async () => {
    arrived++;
    await until(() => arrived >= 50);
    return "here";
  };
  await box.model(cast({ main: [{ calls }], a: [together] }));
  const free = await box.start();
  await free.send("go");
  expect(bodies(free, "result").map(({ text }) => text)).toEqual(Array(50).fill("here"));

  const capped = await box.start({ price: "10,10", budget: "0.2" });
  await capped.send("go");
  expect(capped.state.ledger.spent).toBeLessThanOrEqual(capped.state.ledger.ceiling);
  expect(new Set(bodies(capped, "agents.done").map(({ reason }) => reason))).toEqual(new Set(["done", "budget"]));
});

test.each([
  [{ plan: true }, {}],
  [{ sandbox: "read-only" }, {}],
  [{}, { readOnly: true }],
])("%o %o still delegates, and caps every descendant", async (settings: any, args) => {
  const box = scratch({ "a.txt": "x" });
  box.commit();
  const tries = [call("write", { path: "b", content: "x" }), bash("touch c"), agent({ task: "@b", worktree: true })];
  await box.model(
    cast({
      main: [agent({ task: "@a", ...args }), echo],
      a: [agent({ task: "@b" }), echo],
      b: [...tries, bash("cat a.txt"), echo],
    }),
  );
  expect((await box.agent(settings).run("go")).text).toBe("x");
  expect(box.git("status", "--porcelain") + box.git("branch", "--list", "sworn/*")).toBe("");
});

test("a named agent in another harness's spelling gets its prompt and tools, and keeps the provider", async () => {
  const file = (model: string) =>
    `\ufeff---\r\ndescription: Reviews\r\ntools: Read, Grep, Bash(git:*)\r\nmodel: ${model}\r\n---\r\nBe stern.`;
  const box = scratch({ ".claude/agents/a.md": file("sonnet"), ".claude/agents/b.md": file("openai/gpt-5") });
  box.env.OPENAI_API_KEY = "not-a-real-key";
  const report = ({ tools, body }) => `${tools} ${body.model} ${body.messages[0].content.endsWith("Be stern.")}`;
  await box.model(
    cast({
      main: [call("use", { tool: "agent" }), agent({ task: "@a", type: "a" }), agent({ task: "@a", type: "c" })],
      a: [report],
    }),
  );
  const session = await box.start();
  await session.send("go");
  const [manual, answer, unknown] = bodies(session, "result").map(({ text }) => text);
  expect(manual).toContain("- a: Reviews");
  expect(answer).toBe("read,use scripted true");
  expect(unknown).toContain("give one of: a, b.");
  const { modelOf } = await import("../../src/plugins/agents/types.ts");
  const asking = (scope: string) => modelOf({ fields: { model: "openai/gpt-5" }, scope } as any, session.main);
  expect([await asking("project"), await asking("user")]).toEqual([undefined, "openai/gpt-5"]);
});

test("a headless run waits for a background child's answer", async () => {
  const box = scratch();
  let stopped = false;
  const stop = () => {
    stopped = true;
    return "waiting";
  };
  await box.model(
    cast({
      main: [agent({ task: "@a", background: true }), stop, echo],
      a: [() => until(() => stopped).then(() => "forty-two")],
    }),
  );
  expect((await box.run("go")).stdout).toContain("forty-two");
  await expectVerified(box);
});

test("the user lists, cancels and messages a child, and its report wakes the parent", async () => {
  const box = scratch();
  const first = hangOnce("second wind");
  await box.model(cast({ main: [agent({ task: "@a", background: true }), "started", echo, echo], a: [first] }));
  const session = await box.start({ interactive: true });
  expect((await session.send("go")).text).toBe("started");
  await until(() => first.reached);
  const [name, status] = (await session.command("/agents")).split("  ");
  expect(status).toBe("running");
  await session.command(`/agents cancel ${name}`);
  await until(() => session.main.state.ended?.text.includes("The user cancelled it."));
  await session.command(`/agents send ${name} go on`);
  await until(() => session.main.state.ended?.text.includes("second wind"));
});

test("cancelling the turn cancels the child", async () => {
  const box = scratch();
  const step = hangOnce("");
  await box.model(cast({ main: [agent({ task: "@a" })], a: [step] }));
  const session = await box.start();
  void session.send("go");
  await until(() => step.reached);
  await session.cancel();
  expect(bodies(session, "result")).toMatchObject([{ status: "cancelled" }]);
  expect(bodies(session, "end").map(({ reason }) => reason)).toEqual(["cancelled", "cancelled"]);
});

test.each([false, true])("after kill -9 a child goes on and repeats nothing (background: %s)", async (background) => {
  const box = scratch();
  const step = hangOnce("forty-two");
  await box.model(cast({ main: [agent({ task: "@a", background }), echo, echo], a: [bash("echo once >> log"), step] }));
  await crash(box.run("go"), () => step.reached);
  expect((await box.run("--continue")).stdout).toContain("forty-two");
  expect(box.read("log")).toBe("once\n");
  await expectVerified(box);
});

test("a worktree child is walled in, and its work comes back as a branch, after kill -9 too", async () => {
  const box = scratch({ "a.txt": "x" });
  box.commit();
  const step = hangOnce("made");
  const work = bash(
    `echo y > a.txt; git -c user.name=A -c user.email=a@example.com commit -qam own; echo z > new.txt; touch ${box.cwd}/out`,
  );
  await box.model(
    cast({
      main: [agent({ task: "@a", worktree: true }), agent({ task: "@b", worktree: true }), ({ results }) => results[0]],
      a: [work, step],
      b: [],
    }),
  );
  await crash(box.run("go"), () => step.reached);
  const { stdout } = await box.run("--continue");
  expect(box.git("status", "--porcelain")).toBe("");
  const branch = /git merge (\S+)/.exec(stdout)?.[1];
  expect(box.git("branch", "--list", "sworn/*"), stdout).toBe(branch);
  box.git("merge", branch);
  expect(box.read("a.txt") + box.read("new.txt") + box.git("log", "--format=%s", "-1", "HEAD~")).toBe("y\nz\nown");
  expect(existsSync(box.path("out"))).toBe(false);
  expect(readdirSync(box.path("~/.local/share/sworn/worktrees"))).toEqual([]);
  await expectVerified(box);
});

test("a plugin's agent answers with labels, and gets its memory back with the next message", async () => {
  const box = scratch();
  const again = () => agent({ child: bodies(session, "result")[0].details.child, task: "two" });
  await box.model(cast({ main: [agent({ task: "one", type: "far" }), again, echo] }));
  const run = async (task, { memory }) => ({
    reason: "done",
    text: `${memory} ${task}`,
    memory: task,
    labels: ["far"],
  });
  const plugins = [{ name: "far", setup: () => ({ agents: [{ name: "far", description: "Far", run }] }) }];
  const session = await box.start({ plugins } as any);
  expect((await session.send("go")).text).toBe("one two");
  expect(session.main.state.labels).toContain("far");
});

test("a grandchild in the background survives kill -9, and its parent waits for it", async () => {
  const box = scratch();
  const step = hangOnce("forty-two");
  const relay = [agent({ task: "@b", background: true }), echo, echo];
  await box.model(cast({ main: [agent({ task: "@a", background: true }), echo, echo], a: relay, b: [step] }));
  await crash(box.run("go"), () => step.reached);
  expect((await box.run("--continue")).stdout).toContain("forty-two");
  await expectVerified(box);
});

test("closing the session cancels a background child, and its parent can have it go on", async () => {
  const box = scratch();
  const step = hangOnce("forty-two");
  const again = ({ raw }) => agent({ child: /(agent-[\d.]+) did not finish/.exec(String(raw))?.[1], task: "go on" });
  await box.model(cast({ main: [agent({ task: "@a", background: true }), "started", again, echo], a: [step] }));
  const session = await box.start({ interactive: true });
  await session.send("go");
  await until(() => step.reached);
  await session.close();
  expect((await box.run("--continue", "more")).stdout).toBe("forty-two\n");
  await expectVerified(box);
});

test("worktrees are made in parallel from a subfolder, come back for a message, and keep ignored files", async () => {
  const box = scratch({ "app/a.txt": "x", ".gitignore": "*.log" });
  box.commit();
  const calls = ["a", "b", "b"].map((name) => ({ name: "agent", args: { task: `@${name}`, worktree: true } }));
  const again = () =>
    agent({ child: bodies(session, "result").find(({ details }) => details?.child).details.child, task: "@c" });
  const write = (path: string) => [call("write", { path, content: path })];
  await box.model(cast({ main: [{ calls }, again, echo], a: write("one"), b: [], c: [bash("cat one > kept.log")] }));
  const session = await box.start({ cwd: box.path("app") });
  const { text } = await session.send("go");
  expect(text).toContain("app/one");
  expect(readFileSync(`${/remain in (.*)\]/.exec(text)?.[1]}/app/kept.log`, "utf8")).toBe("one");
  expect(box.git("worktree", "list").split("\n")).toHaveLength(2);
});

test("the first request grows by four catalogue lines", async () => {
  const box = scratch({ ".sworn/agents/a.md": "Reviews" });
  const model = await box.model([]);
  const names = ["agents", "jobs", "workflow", "schedule"];
  for (const without of [names, []]) await box.agent({ without }).run("go");
  const [bare, full] = model.requests.map(({ raw }) => String(raw));
  expect(full.replace(/\\n(agent|jobs|workflow|schedule): [^\\"]{1,50}/g, "")).toBe(bare);
  expect(full).not.toBe(bare);
});
