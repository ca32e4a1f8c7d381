import { createServer } from "node:http";
import { createRequire } from "node:module";
import { json } from "node:stream/consumers";
import { expect, onTestFinished, test } from "vitest";
import { bash, call, scratch } from "../support/index.ts";
import { configured } from "./support.ts";

const SILENT = 0;

async function collector(status = 200) {
  const received: any[] = [];
  const server = createServer(async (request, response) => {
    received.push({ path: request.url, headers: request.headers, body: await json(request) });
    if (status === SILENT) return;
    response.writeHead(status, { "content-type": "application/json" }).end("{}");
  });
  await new Promise<void>((resolve) => server.listen(0, "127.0.0.1", resolve));
  onTestFinished(() => void server.close().closeAllConnections());
  const spans = () =>
    received
      .flatMap(({ body }) => body.resourceSpans[0].scopeSpans[0].spans)
      .map((span) => ({
        ...span,
        ...Object.fromEntries(span.attributes.map(({ key, value }) => [key, Object.values(value)[0]])),
      }));
  return {
    endpoint: `http://127.0.0.1:${(server.address() as any).port}`,
    received,
    spans,
    text: () => JSON.stringify(received),
  };
}

test("a run gives a tree of spans, named by the conventions, with no content", async () => {
  const box = scratch();
  const { endpoint, received, spans, text } = await collector();
  const usage = { input: 10, cacheRead: 90, output: 5 };
  const script = [
    { status: 503 },
    { ...bash("echo PRIVATE"), usage },
    call("PRIVATE_tool"),
    call("agent", { task: "PRIVATE" }),
    "PRIVATE",
    "PRIVATE",
  ];
  await configured(box, script, { price: "1,2", telemetry: { endpoint, headerKeys: { authorization: "COLLECTOR" } } });
  expect(await box.sworn(["run", "PRIVATE"], { env: { COLLECTOR: "Bearer abc" } })).toMatchObject({ code: 0 });
  expect(received[0]).toMatchObject({ path: "/v1/traces", headers: { authorization: "Bearer abc" } });
  expect(text()).not.toContain("PRIVATE");
  const named = (name) => spans().filter((span) => span.name === name);
  const [[root], [failed, chat]] = [named("invoke_agent sworn"), named("chat scripted")];
  expect(failed).toMatchObject({ "error.type": "server", status: { code: 2 } });
  expect(chat).toMatchObject({
    kind: 3,
    parentSpanId: root.spanId,
    "gen_ai.usage.input_tokens": 100,
    "gen_ai.usage.cache_read.input_tokens": 90,
    "gen_ai.usage.output_tokens": 5,
  });
  expect(chat["sworn.cost.usd"]).toBeGreaterThan(0);
  expect(named("execute_tool bash")).toMatchObject([{ parentSpanId: root.spanId }]);
  expect(named("invoke_agent subagent")[0].parentSpanId).toBe(named("execute_tool agent")[0].spanId);
  expect(new Set(spans().map(({ traceId }) => traceId)).size).toBe(1);
  const conventions = Object.values(createRequire(import.meta.url)("@opentelemetry/semantic-conventions/incubating"));
  const keys = spans().flatMap(({ attributes }) => attributes.map(({ key }) => key));
  expect(keys.filter((key) => !key.startsWith("sworn.") && !conventions.includes(key))).toEqual([]);
});

test("content goes when asked for, but never a secret, nor anything after a barred label", async () => {
  const box = scratch({ "open.txt": "PUBLIC", "private.txt": "SALARY" });
  const key = "k3y-that-is-long-enough-to-mask";
  box.env.MY_API_KEY = key;
  const { endpoint, spans, text } = await collector();
  await box.model([
    { text: `It is ${key}`, ...call("read", { path: "open.txt" }) },
    "OK",
    call("read", { path: "private.txt" }),
    bash("echo SALARY"),
    "SALARY",
  ]);
  const labels = { paths: { "private.txt": ["hr"] }, sinks: { model: ["hr"] } };
  const agent = box.agent({ labels, telemetry: { endpoint, content: true } });
  const { session } = await agent.run("FIRST");
  await agent.run("Go on", { session });
  await agent.run("About that SALARY", { session });
  for (const word of ["FIRST", "PUBLIC"]) expect(text()).toContain(word);
  for (const word of [key, "SALARY"]) expect(text()).not.toContain(word);
  expect(spans().at(-1)["sworn.content.withheld"]).toBe(true);
});

test("no span of a burst is lost", async () => {
  const box = scratch();
  const { endpoint, spans } = await collector();
  await box.model([]);
  const session = await box.start({ telemetry: { endpoint } });
  await session.send("go");
  const calls = Array.from({ length: 3000 }, (_, n) => `call-${n}`);
  for (const call of calls) session.main.append({ kind: "subresult", body: { call, status: "ok", text: "" } });
  await session.close();
  expect(spans().flatMap((span) => span["gen_ai.tool.call.id"] ?? [])).toEqual(calls);
});

test("a value is cut at 65,536 characters, and large spans go in requests that a collector takes", async () => {
  const box = scratch();
  const { endpoint, received, spans } = await collector();
  const long = { name: "long", description: "Long.", input: {}, readOnly: true, run: () => "x".repeat(70_000) };
  await box.model([call("workflow", { script: "for (let n = 0; n < 60; n++) await tools.long()" })]);
  await box.agent({ tools: [long], telemetry: { endpoint, content: true } }).run("go");
  const results = spans().filter(({ name }) => name === "execute_tool long");
  expect(results.map((span) => span["gen_ai.tool.call.result"].length)).toEqual(Array(60).fill(65_536));
  for (const { body } of received) expect(JSON.stringify(body).length).toBeLessThan(2 * 2 ** 20);
});

test.each([403, SILENT])("a collector that fails (%d) is named once, and the run succeeds", async (status) => {
  const box = scratch();
  const { endpoint } = await collector(status);
  await configured(box, ["Hi"], { telemetry: { endpoint } });
  const { code, stdout, stderr } = await box.sworn(["run", "go"]);
  expect([code, stdout, stderr.match(/did not reach/g)?.length]).toEqual([0, "Hi\n", 1]);
});
