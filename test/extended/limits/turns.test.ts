// The limits of model calls and turns. Those that take 30 s or more of real time run only with SWORN_SLOW set.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { chmodSync } from "node:fs";
import { connect } from "node:net";
import { expect, onTestFinished, test, vi } from "vitest";
import { awsFrame } from "../../../src/testing/aws-frame.ts";
import { listen } from "../../models/support.ts";
import { bodies } from "../../support/index.ts";
import { MB, scratch, slow, times } from "./support.ts";

const unstreamed = (size: number) => {
  const choice = { message: { role: "assistant", content: "whole" }, finish_reason: "stop" };
  return [JSON.stringify({ padding: "x".repeat(size), choices: [choice] })];
};
const framed = (size: number) => [
  awsFrame("contentBlockDelta", { contentBlockIndex: 0, delta: { text: "whole" }, p: "x".repeat(size) }),
  awsFrame("messageStop", { stopReason: "end_turn" }),
];

test.each([
  ["a reply that is not streamed", 16, "chat", unstreamed],
  ["a Bedrock frame", 24, "converse", framed],
])("%s is read up to %i MB, and past that the attempt fails", async (_, megabytes, api, frames) => {
  const box = scratch();
  const model = await box.model([{ frames: frames(megabytes * MB) }, { frames: frames(megabytes * MB - 1024) }]);
  expect(await box.run("--api", api, "go")).toMatchObject({ code: 0, stdout: "whole\n" });
  expect(model.requests).toHaveLength(2);
});

test("a server that does not say what its window is in 2 s is taken to have 128,000 tokens", async () => {
  const { url } = await listen(() => {});
  const agent = scratch().agent({ baseUrl: url, model: "silent" });
  const route = await agent.withSeams((seams) => seams.use("model").route(undefined, undefined));
  expect(route.contextWindow).toBe(128_000);
});

test("a model that is silent for modelTimeout fails the attempt", async () => {
  const box = scratch();
  await box.model([{ hang: "headers" }]);
  const session = await box.start({ modelTimeout: 0.5 });
  void session.send("go");
  const failure = { code: "timeout", message: expect.stringContaining("for 0.5 s") };
  await expect.poll(() => bodies(session, "failure")[0]).toMatchObject(failure);
  await session.main.cancel();
});

test("64 calls run at once, and the rest wait", async () => {
  const box = scratch();
  await box.model([{ calls: times(100, (n) => ({ name: "hold", args: { n } })) }]);
  const held: ((text: string) => void)[] = [];
  let [running, most] = [0, 0];
  async function run() {
    most = Math.max(most, ++running);
    if (held.length < 64) await new Promise((resolve) => held.push(resolve));
    running--;
    return "ran";
  }
  const hold = { name: "hold", description: "Holds.", input: { type: "object" }, readOnly: true, run };
  const session = await box.start({ tools: [hold] });
  const turn = session.send("go");
  await vi.waitFor(() => expect(held).toHaveLength(64), 60_000);
  for (const release of held) release("");
  await turn;
  expect([most, bodies(session, "result").map(({ text }) => text)]).toEqual([64, times(100, () => "ran")]);
});

test.each([
  [3, "done"],
  [4, "check_failed"],
])("after %i answers that break the output schema, the turn ends as %s", async (wrong, reason) => {
  const box = scratch();
  const model = await box.model([...times(wrong, () => "[]"), "{}"]);
  const session = await box.start({ outputSchema: { type: "object" } });
  expect([(await session.send("go")).reason, model.requests.length]).toEqual([reason, 4]);
});

slow("a request is tried 8 times, from 0.5 s to 30 s apart, and the turn can then be resumed", async () => {
  const box = scratch();
  const at: number[] = [];
  await box.model(({ n }) => (at.push(performance.now()) && n < 8 ? { status: 503, json: {} } : "done"));
  expect(await box.run("go")).toMatchObject({ code: 1, stderr: expect.stringContaining("(8 attempts)") });
  const waits = [0.5, 1, 2, 4, 8, 16, 30];
  expect(waits.map((seconds, n) => Math.round((at[n + 1] - at[n]) / 1000 / seconds))).toEqual(times(7, () => 1));
  expect(await box.run("--continue")).toMatchObject({ code: 0, stdout: "done\n" });
});

slow("a connection that is not made in 30 s is a failed attempt", async () => {
  // Once the queue of a server that accepts nothing is full, the kernel leaves further connections unanswered.
  const deaf = `const server = net.createServer().listen({ host: "127.0.0.1", port: 0, backlog: 1 }, () => {
    fs.writeSync(1, String(server.address().port));
    Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0);
  })`;
  const server = spawn(process.execPath, ["-e", deaf]);
  onTestFinished(() => void server.kill("SIGKILL"));
  const port = Number((await once(server.stdout, "data"))[0]);
  for (const socket of times(4, () => connect(port, "127.0.0.1").on("error", () => {})))
    onTestFinished(() => void socket.destroy());
  const session = await scratch().start({ baseUrl: `http://127.0.0.1:${port}`, model: "deaf", contextWindow: 8_000 });
  void session.send("go");
  const failure = { code: "timeout", message: expect.stringContaining("could not be reached for 30 s") };
  await vi.waitFor(() => expect(bodies(session, "failure")).toMatchObject([failure]), 60_000);
  await session.main.cancel();
});

slow("an aws command that takes over 60 s is an error", async () => {
  const box = scratch({ "~/bin/aws": "#!/bin/sh\nexec /bin/sleep 600\n" });
  chmodSync(box.path("~/bin/aws"), 0o755);
  box.env.PATH = box.path("~/bin");
  const model = await box.model([]);
  const providers = { bedrock: { baseUrl: model.url, auth: "aws" } };
  const { message } = await box
    .agent({ baseUrl: undefined, model: "bedrock/amazon.nova-2-lite-v1:0", providers })
    .run("go");
  expect([message, model.requests]).toEqual([expect.stringContaining("gave no answer in 60 s"), []]);
});
