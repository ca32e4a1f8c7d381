// The limits of delegation, batches, MCP and the protocols.
import { randomUUID } from "node:crypto";
import { once } from "node:events";
import { request } from "node:http";
import { text } from "node:stream/consumers";
import { fileURLToPath } from "node:url";
import { expect, onTestFinished, test, vi } from "vitest";
import { renderReport } from "../../../src/hosts/batch/report.ts";
import { failure } from "../../../src/hosts/batch/result.ts";
import { pathsFrom } from "../../../src/plugin/index.ts";
import { listenForCallback } from "../../../src/plugins/mcp/callback.ts";
import { Schedules } from "../../../src/plugins/schedule/store.ts";
import { batchIn, jsonl } from "../../batch/support.ts";
import { cast, until } from "../../delegation/support.ts";
import { configured, serve } from "../../protocols/support.ts";
import { bodies, call } from "../../support/index.ts";
import { MB, passEach, scratch, times } from "./support.ts";

const SERVER = fileURLToPath(new URL("../../extensions/server.mjs", import.meta.url));
const mcp = (...modes: string[]) => ({
  "~/.config/sworn/mcp.json": JSON.stringify({
    mcpServers: { s: { command: process.execPath, args: [SERVER, ...modes] } },
  }),
});

passEach({
  "what a workflow prints": () => ({
    reply: call("workflow", {
      script: `const line = "x".repeat(${4 * MB});
        for (let n = 0; n < 18; n++) { console.log(line); await tools.read({ path: "kept" }); }
        return "The answer"`,
    }),
    says: "The answer\n[It printed 64 MB",
  }),
  "a message from an MCP server": () => ({
    files: mcp(),
    reply: call("mcp__s__huge", { size: 128 * MB }),
    says: "it sent a message of over 128 MB",
  }),
  "the pages of its tools": () => ({ files: mcp("endless"), reply: call("mcp__s__echo"), says: "over 1000 pages" }),
  "the images in its result": () => ({ files: mcp(), reply: call("mcp__s__gallery"), says: "up to 20 images" }),
  "the tools in its manual": () => ({ files: mcp("many"), reply: call("mcp__s"), says: "480 more are found" }),
  "a task's id": () => ({
    files: { tasks: jsonl([200, 201].map((length) => ({ id: "x".repeat(length), prompt: "go", cwd: "." }))) },
    command: ["batch", "tasks"],
    code: 2,
    says: "tasks\n  line 2: its id is too long",
  }),
});

test("a sign-in is given up after 5 minutes", async () => {
  vi.useFakeTimers({ toFake: ["setTimeout", "clearTimeout"] });
  onTestFinished(() => void vi.useRealTimers());
  const { answer, close } = await listenForCallback(0, "state");
  onTestFinished(close);
  vi.advanceTimersByTime(299_999);
  expect(await Promise.race([answer, "waiting"])).toBe("waiting");
  vi.advanceTimersByTime(1);
  await expect(answer).rejects.toThrow("within 5 minutes");
});

test("the 101st running subagent is refused", async () => {
  const box = scratch();
  const calls = times(101, () => ({ name: "agent", args: { task: "@a", background: true } }));
  await box.model(cast({ main: [{ calls }], a: [{ hang: true }] }));
  const session = await box.start({ interactive: true });
  await session.send("go");
  const refused = bodies(session, "result").filter(({ status }) => status !== "ok");
  expect(refused).toMatchObject([{ text: expect.stringContaining("100 subagents are running") }]);
});

test("the 1,001st schedule is refused", async () => {
  const box = scratch();
  await box.model([]);
  const session = await box.start();
  for (let n = 0; n < 1000; n++) await session.command("/schedule in 1h -- later");
  await expect(session.command("/schedule in 1h -- later")).rejects.toThrow("There are 1000 schedules");
  expect(new Schedules(pathsFrom(box.env)).ids()).toHaveLength(1000);
  expect(await box.sworn(["schedule", "run", "--once"])).toMatchObject({ code: 0, stderr: "" });
});

/** Holds each request until eight are open and a ninth has had time to come, and counts the most that were open. */
function crowd() {
  const seen = { open: 0, most: 0 };
  async function script() {
    seen.most = Math.max(seen.most, ++seen.open);
    await until(() => seen.most >= 8);
    await new Promise((resolve) => setTimeout(resolve, 300));
    seen.open--;
    return "done";
  }
  return { seen, script };
}

test("8 schedules run at once, and the rest wait", async () => {
  const box = scratch();
  const { seen, script } = crowd();
  const model = await box.model(script);
  const session = await box.start();
  for (let n = 0; n < 12; n++) await session.command("/schedule in 0s -- now");
  expect(await box.sworn(["schedule", "run", "--once"])).toMatchObject({ code: 0 });
  expect([seen.most, model.requests.length]).toEqual([8, 12]);
});

test("8 tasks run at once, and the rest wait; an id of 200 bytes names its files", async () => {
  const box = scratch(Object.fromEntries(times(12, (n) => [`${n}/file`, ""])));
  box.write("tasks.jsonl", jsonl(times(12, (n) => ({ id: `${n}`.padEnd(200, "x"), prompt: "go", cwd: `${n}` }))));
  const { seen, script } = crowd();
  expect((await batchIn(box, await box.model(script)).run()).stdout).toContain("12 done");
  expect(seen.most).toBe(8);
});

test("a report lists 2,000 tasks, failures first", async () => {
  const results = times(20_000, (n) => {
    const { result } = failure({ task: { id: `task${n}` } as any, session: "" }, "");
    return n === 19_999 ? result : { ...result, reason: "done" as const };
  });
  const page = await renderReport({ name: "tasks", total: results.length, results, spent: 0n });
  const ids = page.match(/(?<=<td>)task\d+/g);
  expect([ids.length, ids[0]]).toEqual([2000, "task19999"]);
  expect(page).toContain("18000 more are in results.jsonl");
});

test("an A2A server refuses a request over 32 MB and a 257th open task, and goes on", async () => {
  const box = scratch();
  await configured(box, () => ({ hang: true }));
  const token = "t".repeat(20);
  const server = serve(box, ["a2a"], { SWORN_A2A_TOKEN: token });
  await until(() => server.output.stdout.includes("\n"));
  const headers = { authorization: `Bearer ${token}`, "A2A-Version": "1.0" };
  const url = server.output.stdout.trim();
  const post = (method: string, params: object) =>
    fetch(url, { method: "POST", headers, body: JSON.stringify({ jsonrpc: "2.0", id: 1, method, params }) });
  const send = async () => {
    const message = { messageId: randomUUID(), contextId: "one", role: "ROLE_USER", parts: [{ text: "go" }] };
    return (await post("SendMessage", { message, configuration: { returnImmediately: true } })).json() as any;
  };

  // Only the head is sent, since the server does not wait for a body that it will refuse.
  const long = request(url, { method: "POST", headers: { ...headers, "content-length": 32 * MB + 1 } });
  long.on("error", () => {}).flushHeaders();
  const [refusal] = await once(long, "response");
  expect([refusal.statusCode, await text(refusal)]).toEqual([413, "The request is over 32 MB."]);
  long.destroy();

  const answers = await Promise.all(times(260, send));
  const refused = answers.flatMap(({ error }) => error?.message ?? []);
  expect(refused).toEqual(times(4, () => expect.stringContaining("256 tasks are open")));
  await post("CancelTask", { id: answers.findLast(({ result }) => result).result.task.id });
  await expect.poll(send).toHaveProperty("result");
});
