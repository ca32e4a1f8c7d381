import { expect, test } from "vitest";
import { createAgent, tool, z } from "../../src/index.ts";
import { bodies, call, scratch } from "../support/index.ts";

const plugin = (name: string, parts: any = {}, more = {}) => ({ name, setup: () => parts, ...more });

function marker() {
  const ran: string[] = [];
  const mark = tool({
    name: "mark",
    description: "Marks.",
    input: z.object({ as: z.string() }),
    run: ({ as }) => `${ran.push(as)}`,
  });
  return { ran, tools: [mark] };
}
const onCalls = (verdict: any) => (action: any) => (action.type === "call" ? verdict : undefined);

test("plugins close in reverse, and a failed set-up rolls back", async () => {
  const closed: string[] = [];
  const closing = (name: string) => plugin(name, { close: () => closed.push(name) });
  const broken = { name: "broken", setup: () => Promise.reject(new Error("no luck")) };
  await expect(scratch().start({ plugins: [closing("a"), closing("b"), broken] })).rejects.toThrow(
    "Plugin broken failed in its set-up: no luck",
  );
  expect(closed).toEqual(["b", "a"]);
});

test("a second provider, a missing seam and a misspelt option are named", async () => {
  const box = scratch();
  await expect(box.start({ plugins: [plugin("mine", { provides: { store: {} } })] })).rejects.toThrow(
    "Plugins store and mine both provide the store",
  );
  await expect(box.start({ plugins: [plugin("mine", {}, { needs: ["approver"] })] })).rejects.toThrow(
    "Plugin mine needs the approver",
  );
  expect(() => createAgent({ modle: "x" } as any)).toThrow("modle");
});

test.each([
  [
    "the strictest wins",
    [onCalls({ decision: "allow" }), onCalls({ decision: "deny", reason: "Not today." })],
    "Not today.",
  ],
  [
    "a policy that throws denies",
    [(action: any) => action.type === "call" && JSON.parse("{")],
    "The policy of plugin rules failed",
  ],
  ["a misspelt decision denies", [onCalls({ decision: "Deny" })], "no valid decision"],
  [
    "with nobody to ask, the hint is given",
    [onCalls({ decision: "ask", reason: "Risky.", hint: "Use --risk." })],
    "Use --risk.",
  ],
])("%s", async (_, policies, told) => {
  const box = scratch();
  const { ran, tools } = marker();
  const model = await box.model([call("mark", { as: "x" })]);
  await box.agent({ tools, plugins: [plugin("rules", { policies })] }).run("go");
  expect(ran).toEqual([]);
  expect(model.requests[1].result).toContain(told);
});

test("an approval is recorded with who gave it, and a remembered rule outlasts the process", async () => {
  const box = scratch();
  const { ran, tools } = marker();
  await box.model([call("mark", { as: "1" }), "done", call("mark", { as: "2" })]);
  const plugins = [plugin("rules", { policies: [onCalls({ decision: "ask", reason: "Risky.", rules: ["mark"] })] })];
  const first = await box.start({ tools, plugins, interactive: true });
  first.watch(
    (update) =>
      update.type === "event" &&
      update.event.kind === "question" &&
      first.answer(update.event.seq, { allow: true, by: "tester", remember: true }),
  );
  await first.send("go");
  await first.close();
  const second = await box.open({ tools, plugins });
  await second.send("again");
  expect(ran).toEqual(["1", "2"]);
  expect(bodies(second, "answer")).toMatchObject([{ by: "tester", allow: true }]);
});

test("policy is checked again after an approval", async () => {
  const box = scratch();
  const { ran, tools } = marker();
  await box.model([call("mark", { as: "1" })]);
  const verdict = { decision: "ask", reason: "Risky." };
  const approver = { ask: async () => Object.assign(verdict, { decision: "deny" }) && { allow: true, by: "tester" } };
  await box
    .agent({ tools, plugins: [plugin("rules", { policies: [onCalls(verdict)], provides: { approver } })] })
    .run("go");
  expect(ran).toEqual([]);
});

test("what hooks change is what is recorded, and secrets are masked after them", async () => {
  const box = scratch();
  box.env.OPENAI_API_KEY = "sk-test-0123456789abcdefghijklmnopqrstuv";
  const { ran, tools } = marker();
  const model = await box.model([call("mark", { as: "before" }), "early", "late"]);
  const hooks = {
    input: (message: any) => ({ ...message, text: `${message.text}!` }),
    beforeTool: () => ({ args: { as: "after" } }),
    afterTool: () => ({ text: `leak ${box.env.OPENAI_API_KEY}` }),
    beforeEnd: () => (model.requests.length === 2 ? { feedback: "Look again." } : undefined),
  };
  const session = await box.start({ tools, plugins: [plugin("hooks", { hooks })] });
  expect((await session.send("go")).text).toBe("late");
  expect([ran, bodies(session, "message")[0].text, bodies(session, "call")[0].args]).toEqual([
    ["after"],
    "go!",
    { as: "after" },
  ]);
  expect(model.requests[1].result).toMatch(/^leak (?!sk-test)/);
});

test("a hook that throws ends the turn by name, and a listener that throws stops nothing", async () => {
  const box = scratch();
  await box.model([]);
  const boom = () => JSON.parse("{");
  expect(await box.agent({ plugins: [plugin("bad", { hooks: { beforeStep: boom } })] }).run("go")).toMatchObject({
    reason: "failed",
    message: expect.stringContaining("Plugin bad failed in its beforeStep hook"),
  });
  expect((await box.agent({ plugins: [plugin("bad", { listeners: [boom] })] }).run("go")).reason).toBe("done");
});

test("a session with events that may not be skipped continues only with their plugin", async () => {
  const box = scratch();
  const session = await box.start({ plugins: [plugin("own", { events: { "own.fact": { skippable: false } } })] });
  session.main.append({ kind: "own.fact", body: {} } as any);
  await session.commit();
  await session.close();
  await expect(box.open()).rejects.toThrow("own.fact events, which may not be skipped");
});
