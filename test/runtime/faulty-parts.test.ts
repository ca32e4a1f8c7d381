// Plugins and tools that hang, throw or return nonsense.
import { existsSync, readFileSync, rmSync } from "node:fs";
import { expect, test, vi } from "vitest";
import { bodies, call, scratch } from "../support/index.ts";

const TOKEN = `ghp_${"aB3dE6gH9j".repeat(4).slice(0, 36)}`;
const plugin = (parts: any) => ({ name: "odd", setup: () => parts });
const toolOf = (name: string, run: any, more = {}) => ({ name, description: "A tool.", input: {}, run, ...more });
const never = () => new Promise(() => {});

test("cancel and close end a turn whose hook, policy or tool loader never returns", async () => {
  const cases: ((hang: any) => object)[] = [
    ...["input", "beforeStep", "beforeTool", "beforeEnd"].map((hook) => (hang: any) => ({ hooks: { [hook]: hang } })),
    (hang) => ({ policies: [hang] }),
    (hang) => ({ tools: [{ name: "mark", summary: "Marks", load: hang }] }),
  ];
  const stopped = cases.flatMap((parts) =>
    (["cancel", "close"] as const).map(async (stop) => {
      const box = scratch();
      await box.model([call("mark"), "done"]);
      const hang = vi.fn(never);
      const session = await box.start({ plugins: [plugin({ tools: [toolOf("mark", () => "ok")], ...parts(hang) })] });
      const sent = session.send("go");
      await vi.waitUntil(() => hang.mock.calls.length, 20_000);
      await session[stop]();
      return (await sent).reason;
    }),
  );
  expect(await Promise.all(stopped)).toEqual(Array(12).fill("cancelled"));
});

test("output that cannot be recorded fails its own call only, and the record verifies", async () => {
  const circle: any = {};
  circle.self = circle;
  const outputs = [{ details: circle }, { details: 1n }, { status: 200 }, { labels: ["no spaces"] }, {}];
  const box = scratch();
  await box.model([{ calls: outputs.map((_, n) => ({ name: "give", args: { n } })) }, "done"]);
  const give = toolOf("give", ({ n }: any) => ({ text: "fine", ...outputs[n] }), { parallel: true });
  const session = await box.start({ plugins: [plugin({ tools: [give] })] });
  expect((await session.send("go")).reason).toBe("done");
  expect(bodies(session, "result").map(({ status }) => status)).toEqual(["error", "error", "error", "error", "ok"]);
  await session.close();
  expect((await box.sworn(["verify"])).code).toBe(0);
});

test("a hook that throws after a call leaves word that it ran, with no secret; a listener may reject", async () => {
  const box = scratch();
  await box.model([call("mark"), "done"]);
  const fail = () => Promise.reject(new Error(`no ${TOKEN}`));
  const parts = { tools: [toolOf("mark", () => "ok")], hooks: { afterTool: fail }, listeners: [fail] };
  const session = await box.start({ plugins: [plugin(parts)] });
  expect((await session.send("go")).reason).toBe("done");
  expect(bodies(session, "result")[0].text).toMatch(/^Error: mark ran \(ok\).*no \[masked secret/);
});

test("a malformed event stops the session, and what came before it can be continued", async () => {
  const box = scratch();
  await box.model(() => "done");
  const session = await box.start();
  await session.send("go");
  session.main.append({ kind: "name", body: { name: "kept" } });
  expect(() => session.main.append({ kind: "mask", body: { texts: 1 } as any })).toThrow(/malformed mask/);
  await expect(session.send("more")).rejects.toThrow(/malformed mask/);
  await session.close();
  expect((await box.sworn(["verify"])).code).toBe(0);
  expect((await box.open()).state.name).toBe("kept");
});

test("a message sent while the session closes is refused, not left waiting", async () => {
  const box = scratch();
  await box.model(() => "done");
  const session = await box.start();
  const closing = session.close();
  await expect(session.send("late")).rejects.toThrow(/is closed/);
  await closing;
});

test("a subcall runs with its secret and is recorded without it, and closing waits for its result", async () => {
  const box = scratch();
  await box.model(() => "done");
  const session = await box.start();
  await session.send("go");
  const running = session.main.call("bash", { command: `echo ${TOKEN} >t.tmp; mv t.tmp t; sleep 60` });
  await vi.waitUntil(() => existsSync(box.path("t")), 20_000);
  await session.close();
  expect((await running).status).toBe("cancelled");
  expect(box.read("t")).toBe(`${TOKEN}\n`);
  expect(readFileSync(box.recordPath(), "utf8")).not.toContain(TOKEN);
  expect((await box.sworn(["verify"])).code).toBe(0);
});

test("an export withholds spilled output with a secret that is known only by its shape", async () => {
  const box = scratch({ log: `${"line\n".repeat(9000)}${TOKEN}\n${"line\n".repeat(9000)}` });
  await box.model([call("bash", { command: "cat log" }), "done"]);
  await box.run("go");
  expect((await box.sworn(["export", "--out", "~kept", "--keep-secrets"])).code).toBe(0);
  expect((await box.sworn(["export", "--out", "~safe"])).stdout).toMatch(/A secret is in event/);
  expect(box.read("~safe").length).toBeLessThan(box.read("~kept").length - 80_000);
});

test("a request that cannot be saved takes nothing from a shared budget", async () => {
  const box = scratch();
  const model = await box.model(["done"]);
  const settled: bigint[] = [];
  const allowance = {
    async reserve(_id: string, _least: bigint, most: bigint) {
      await session.commit();
      rmSync(box.recordPath());
      return most;
    },
    settle: async (_id: string, charge: bigint) => void settled.push(charge),
  };
  const session = await box.start({ price: "1,1", plugins: [plugin({ provides: { allowance } })] });
  await expect(session.send("go")).rejects.toMatchObject({ code: "storage" });
  expect([settled, model.requests]).toEqual([[0n], []]);
});
