import { setTimeout as sleep } from "node:timers/promises";
import { expect, test } from "vitest";
import { tool, z } from "../../src/index.ts";
import { bodies, call, scratch } from "../support/index.ts";

const simple = (name: string, run: any, more = {}) =>
  tool({ name, description: `${name}.`, input: z.object({ n: z.number().optional() }), run, ...more });
const failing = (status: number, headers = {}) => ({
  status,
  headers,
  json: { error: { message: `status ${status}` } },
});

test("a typed tool is called, and the answer comes back", async () => {
  const box = scratch();
  const model = await box.model([call("add", { a: 2, b: "3" }), "five"]);
  const add = tool({
    name: "add",
    description: "Adds.",
    input: z.object({ a: z.number(), b: z.number() }),
    run: ({ a, b }) => String(a + b),
  });
  expect(await box.agent({ tools: [add] }).run("2+3?")).toMatchObject({ reason: "done", text: "five" });
  expect(model.requests[1].result).toBe("5");
});

test("reads overlap, a write is a barrier, and results keep the model's order", async () => {
  const box = scratch();
  const log: string[] = [];
  const second = deferred();
  const look = simple(
    "look",
    async ({ n }) => {
      log.push(`start ${n}`);
      if (n === 1) await second.promise;
      log.push(`end ${n}`);
      if (n === 2) second.resolve();
      return `${n}`;
    },
    { readOnly: true },
  );
  const change = simple("change", async ({ n }) => {
    log.push(`start ${n}`);
    await sleep(5);
    log.push(`end ${n}`);
    return `${n}`;
  });
  const calls = ["look", "look", "change", "look"].map((name, i) => ({ name, args: { n: i + 1 } }));
  const model = await box.model([{ calls }]);
  await box.agent({ tools: [look, change] }).run("go");
  expect(log).toEqual(["start 1", "start 2", "end 2", "end 1", "start 3", "end 3", "start 4", "end 4"]);
  expect(model.requests[1].results).toEqual(["1", "2", "3", "4"]);
});

function deferred() {
  let resolve: any;
  const promise = new Promise((done) => {
    resolve = done;
  });
  return { promise, resolve };
}

test("steer enters at the next step, and queue at the next turn", async () => {
  const box = scratch();
  const sent: Promise<any>[] = [];
  const model = await box.model([call("wait"), "first", "second"]);
  const wait = simple("wait", async (_, { lane }) => {
    sent.push(lane.send("QUEUED", { mode: "queue" }), lane.send("STEERED"));
    await expect.poll(() => lane.state.inbox.length).toBe(2);
    return "ok";
  });
  const session = await box.start({ tools: [wait] });
  expect((await session.send("go")).text).toBe("first");
  expect((await Promise.all(sent)).map(({ text }) => text)).toEqual(["second", "first"]);
  expect(model.requests.map(({ raw }) => [raw.includes("STEERED"), raw.includes("QUEUED")])).toEqual([
    [false, false],
    [true, false],
    [true, true],
  ]);
});

test("cancel gives every call a result, returns the queue, and the session goes on", async () => {
  const box = scratch();
  const started = deferred();
  const deaf = simple("deaf", () => new Promise(() => started.resolve()));
  const model = await box.model([
    {
      calls: [
        { name: "deaf", args: {} },
        { name: "deaf", args: { n: 2 } },
      ],
    },
    "later",
  ]);
  const session = await box.start({ tools: [deaf] });
  const turn = session.send("go");
  await started.promise;
  const queued = session.send("QUEUED", { mode: "queue" });
  expect((await session.cancel()).map(({ text }) => text)).toEqual(["QUEUED"]);
  expect([(await turn).reason, (await queued).reason]).toEqual(["cancelled", "cancelled"]);
  expect(bodies(session, "result").map(({ status }) => status)).toEqual(["unknown", "cancelled"]);
  expect((await session.resume())?.text).toBe("later");
  expect(model.requests[1].raw.includes("QUEUED")).toBe(false);
});

test("a cycle of calls that changes nothing is stopped, and one that makes progress is not", async () => {
  const box = scratch();
  await box.model(({ n }) => call("same", { n: n % 2 }));
  expect((await box.agent({ tools: [simple("same", () => "no")] }).run("go")).reason).toBe("stuck");
  let count = 0;
  await box.model(({ n }) => (n < 30 ? call("poll") : "finished"));
  expect((await box.agent({ tools: [simple("poll", () => `${count++}`)] }).run("go")).text).toBe("finished");
});

test("a server error is retried with the same bytes, and a refusal is not", async () => {
  const box = scratch();
  const model = await box.model([failing(500), "fine", failing(401)]);
  const session = await box.start();
  expect((await session.send("one")).text).toBe("fine");
  expect(model.requests[1].raw).toEqual(model.requests[0].raw);
  expect((await session.send("two")).reason).toBe("failed");
  expect(model.requests).toHaveLength(3);
});

test("cancel ends a wait for Retry-After", async () => {
  const box = scratch();
  await box.model([failing(429, { "retry-after": "200" })]);
  const session = await box.start();
  session.watch((update) => update.type === "notice" && session.cancel());
  expect((await session.send("go")).reason).toBe("cancelled");
});

test("a catalogue tool costs a line, gives its manual, and is reached by any spelling", async () => {
  const box = scratch();
  const shout = tool({
    name: "shout",
    front: false,
    description: "Shouts. SECOND SENTENCE",
    input: z.object({ path: z.string() }),
    run: ({ path }) => path.toUpperCase(),
  });
  const model = await box.model([
    call("use", { tool: "shout" }),
    call("use", { tool: "shout", args: '{"path":"a"}' }),
    call("Shout", { file_path: "b", stray: 1 }),
    call("shout", {}),
  ]);
  await box.agent({ tools: [shout] }).run("go");
  const [first] = model.requests;
  expect([first.tools.includes("shout"), first.raw.includes("shout: Shouts"), first.raw.includes("SECOND")]).toEqual([
    false,
    true,
    false,
  ]);
  expect(model.requests[4].results).toEqual([
    expect.stringContaining("SECOND SENTENCE"),
    "A",
    "B",
    expect.stringContaining("Invalid arguments for shout. path"),
  ]);
});

test("a huge result of any tool is kept whole and previewed", async () => {
  const box = scratch();
  const model = await box.model([call("flood")]);
  const session = await box.start({ tools: [simple("flood", () => "line\n".repeat(100_000))] });
  await session.send("go");
  expect(model.requests[1].result.length).toBeLessThan(15_000);
  expect(await session.readBlob(bodies(session, "result")[0].output)).toHaveLength(500_000);
});

test("a changed system prompt is told in a note, so each request extends the last", async () => {
  const box = scratch();
  const model = await box.model([]);
  let text = "RULE-1";
  const options = { plugins: [{ name: "rules", setup: () => ({ prompt: [{ name: "rules", text: () => text }] }) }] };
  await box.agent(options).run("one");
  text = "RULE-2";
  await (await box.open(options)).send("two");
  const [before, after] = model.requests.map(({ body }) => body);
  expect(after.tools).toEqual(before.tools);
  expect(after.messages.slice(0, before.messages.length)).toEqual(before.messages);
  expect(JSON.stringify(after.messages.at(-1))).toContain("RULE-2");
});

test("a child lane has at most its parent's tools, and keeps its own context", async () => {
  const box = scratch();
  const model = await box.model([call("bash", { command: "true" }), "child"]);
  const session = await box.start({ onlyTools: ["read", "write"] });
  const child = session.lane("child", { from: { lane: "main" }, tools: ["read", "bash"] });
  expect((await child.send("go")).text).toBe("child");
  expect(model.requests[0].tools).toEqual(["read"]);
  expect(model.requests[1].result).toContain('Unknown tool "bash"');
  expect(session.main.state.context).toEqual([]);
});

test("the step limit ends the turn", async () => {
  const box = scratch();
  const model = await box.model(({ n }) => call("read", { path: `${n}` }));
  expect((await box.agent({ maxSteps: 3 }).run("go")).reason).toBe("limit");
  expect(model.requests).toHaveLength(3);
});

test("cancel hands back the user's waiting messages, and keeps a plugin's as a note", async () => {
  const box = scratch();
  await box.model([{ hang: true }]);
  const session = await box.start();
  const requested = new Promise((resolve) =>
    session.watch((update) => update.type === "event" && update.event.kind === "request" && resolve(0)),
  );
  void session.send("go");
  await requested;
  void session.send("mine");
  void session.send("report", { from: "agent", labels: ["private"] });
  expect((await session.cancel()).map(({ text }) => text)).toEqual(["mine"]);
  expect(session.main.state.context.at(-1)).toMatchObject({ type: "note", from: "agent", text: "report" });
  expect(session.state.events.findLast(({ kind }) => kind === "note")?.labels).toEqual(["private"]);
});
