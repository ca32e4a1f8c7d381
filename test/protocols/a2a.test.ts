import { randomUUID } from "node:crypto";
import { createServer } from "node:http";
import { json } from "node:stream/consumers";
import { ListTasksRequest, SendMessageRequest, Task, TaskState } from "@a2a-js/sdk";
import { ClientFactory, JsonRpcTransportFactory } from "@a2a-js/sdk/client";
import { expect, onTestFinished, test } from "vitest";
import { RecentTasks } from "../../src/hosts/a2a/store.ts";
import { until } from "../delegation/support.ts";
import { BIN, bash, bodies, call, scratch } from "../support/index.ts";
import { configured, serve, verified } from "./support.ts";

async function served(box, args: string[] = []) {
  const server = serve(box, ["a2a", ...args]);
  await expect.poll(() => server.output.stdout, { interval: 10 }).toContain("\n");
  const [url, token] = [server.output.stdout.trim(), box.read("~/.local/share/sworn/api-keys/SWORN_A2A_TOKEN").trim()];
  const fetchImpl = (address, init) =>
    fetch(address, { ...init, headers: { ...init.headers, authorization: `Bearer ${token}` } });
  const client = await new ClientFactory({ transports: [new JsonRpcTransportFactory({ fetchImpl })] }).createFromUrl(
    url,
  );
  return { ...server, url, token, client };
}

const message = (text, more = {}, configuration = {}) =>
  SendMessageRequest.fromJSON({
    message: { messageId: randomUUID(), role: "ROLE_USER", parts: [{ text }], ...more },
    configuration,
  });
const answerOf = (task) => task.artifacts.flatMap(({ parts }) => parts.map(({ content }) => content.value)).join("");

test("the official client streams a task, and its context outlives the server", async () => {
  const box = scratch();
  const events = [];
  const toldOfCall = () =>
    events.some(({ value }) => value.status?.message?.parts[0].content.value === "bash echo hi > made");
  const model = await configured(box, [
    { text: "First.", ...bash("echo hi > made") },
    () => until(toldOfCall).then(() => "Made."),
    "Again.",
  ]);
  const one = await served(box);
  expect(one.url).toMatch(/^http:\/\/127\.0\.0\.1:/);
  for await (const { payload } of one.client.sendMessageStream(message("Make it"))) events.push(payload);
  const { id, contextId } = events[0].value;
  expect(events.at(-1).value.status.state).toBe(TaskState.TASK_STATE_COMPLETED);
  expect(toldOfCall()).toBe(true);
  const task = await one.client.getTask({ id, tenant: "" });
  expect([answerOf(task), box.read("made")]).toEqual(["Made.", "hi\n"]);
  const { session, root } = events.at(-1).value.metadata.sworn;
  expect(await verified(box, session)).toMatchObject({ ok: true, root });
  one.child.kill("SIGTERM");
  expect((await one.exited).code).toBe(0);

  const two = await served(box);
  expect(answerOf(await two.client.sendMessage(message("And now?", { contextId })))).toBe("Again.");
  expect(String(model.requests[2].raw)).toContain("Make it");
  await two.client.sendMessage(message("Whose?", { contextId: session }));
  expect(String(model.requests[3].raw)).not.toContain("Make it");
});

test("nothing runs without the token, and what cannot be taken is refused", async () => {
  const box = scratch();
  const model = await configured(box, []);
  const { url, token, client } = await served(box);
  const body = JSON.stringify({
    jsonrpc: "2.0",
    id: 1,
    method: "SendMessage",
    params: SendMessageRequest.toJSON(message("go")),
  });
  const post = (headers, sent = body) => fetch(url, { method: "POST", body: sent, headers });
  for (const authorization of ["", "Bearer ", `Bearer ${token}x`])
    expect((await post({ authorization, "A2A-Version": "1.0" })).status).toBe(401);
  const authorization = `Bearer ${token}`;
  expect((await (await post({ authorization })).json()).error.message).toMatch(/version/i);
  expect((await (await post({ authorization }, "{")).json()).error.code).toBe(-32700);
  await expect(client.sendMessage(message("", { parts: [{ url: `${url}file` }] }))).rejects.toThrow("inline");
  expect(model.requests).toEqual([]);
  expect((await serve(box, ["a2a"], { SWORN_A2A_TOKEN: "short" }).exited).code).toBe(2);
});

test("tasks of one context take turns, each can be cancelled, and a client that leaves loses nothing", async () => {
  const box = scratch();
  const model = await configured(box, [{ hang: true }, "Third.", { text: "Late.", delayMs: 200 }]);
  const { client } = await served(box);
  const send = (text, more = {}) =>
    client.sendMessage(message(text, { contextId: "c", ...more }, { returnImmediately: true }));
  const [first, second, third] = [await send("one"), await send("two"), await send("three")] as any[];
  await expect.poll(() => model.requests.length).toBe(1);
  await expect(send("more", { taskId: first.id })).rejects.toThrow("at work");
  for (const { id } of [second, first])
    expect((await client.cancelTask({ id } as any)).status.state).toBe(TaskState.TASK_STATE_CANCELED);
  const finished = (id) => expect.poll(async () => answerOf(await client.getTask({ id, tenant: "" })));
  await finished(third.id).toBe("Third.");
  expect(String(model.requests[1].raw)).not.toContain('"two"');

  const stop = new AbortController();
  const { value } = await client.sendMessageStream(message("four"), { signal: stop.signal }).next();
  stop.abort();
  await finished(value.payload.value.id).toBe("Late.");
});

test.each([
  [{}, TaskState.TASK_STATE_REJECTED],
  [{ a2a: ["hr"] }, TaskState.TASK_STATE_COMPLETED],
])("a client gets labelled data only if the sinks %j let it", async (sinks, state) => {
  const box = scratch({ "hr.txt": "SALARY" });
  const labels = { paths: { "hr.txt": ["hr"] }, sinks: { model: ["hr"], ...sinks } };
  const quotes = { text: "SALARY", ...bash("sleep 0.3 # SALARY") };
  await configured(box, [call("read", { path: "hr.txt" }), quotes, "SALARY"], { labels });
  const { client } = await served(box);
  const events = [];
  for await (const { payload } of client.sendMessageStream(message("go"))) events.push(payload);
  expect(events.at(-1).value.status.state).toBe(state);
  expect(JSON.stringify(events).includes("SALARY")).toBe("a2a" in sinks);
});

test("the oldest tasks are forgotten, but never one that is open", async () => {
  const store = new RecentTasks(new Set(["0"]));
  for (let id = 0; id <= 1000; id++) await store.save(Task.fromJSON({ id: String(id) }));
  const kept = await Promise.all(["0", "1", "2", "1000"].map(async (id) => (await store.load(id))?.id));
  expect(kept).toEqual(["0", undefined, "2", "1000"]);
});

const delegate = (task = "Do it") => call("agent", { type: "far", task });
const echo = ({ result }) => result;

test("an A2A agent is a subagent that needs the network, keeps its context, and is recorded as unproven", async () => {
  const far = scratch();
  const theirs = await configured(far, ["Far answer.", "Second."]);
  const { url, token } = await served(far);
  const box = scratch();
  box.env.FAR = token;
  const outsideAgents = { far: { description: "Far", url, key: "FAR" } };
  await box.model([delegate(), echo]);
  expect((await box.agent({ outsideAgents }).run("go")).text).toMatch(/^Denied.*--allow-network/);
  expect(theirs.requests).toEqual([]);

  const again = () => call("agent", { child: bodies(session, "result")[0].details.child, task: "More" });
  await box.model([delegate(), again, bash("echo [$FAR]"), ({ results }) => results.join("|")]);
  const session = await box.start({ outsideAgents, allowNetwork: true });
  expect((await session.send("go")).text).toMatch(/^Far answer\..*\|Second\..*\|\[\]/s);
  expect(String(theirs.requests[1].raw)).toContain("Do it");
  expect(bodies(session, "outside.task")[0]).toMatchObject({
    agent: "far",
    protocol: "a2a",
    party: url,
    proven: false,
  });
  await session.close();
  const report = await verified(box, session.id);
  expect([report.ok, /unproven/.test(JSON.stringify(report))]).toEqual([true, true]);
});

test("an agent of version 0.3 answers, though a poll is lost", async () => {
  const methods: string[] = [];
  const server = createServer(async (request, response) => {
    const reply = (body) => response.setHeader("content-type", "application/json").end(JSON.stringify(body));
    const lists = { defaultInputModes: ["text/plain"], defaultOutputModes: ["text/plain"], skills: [] };
    const card = { name: "Old", description: "", version: "1", protocolVersion: "0.3.0", capabilities: {}, ...lists };
    if (request.method === "GET") return reply({ ...card, url, preferredTransport: "JSONRPC" });
    const { id, method } = (await json(request)) as any;
    if (methods.push(method) === 2) return response.writeHead(503).end();
    const artifacts = [{ artifactId: "a", parts: [{ kind: "text", text: "Old answer." }] }];
    const status = { state: methods.length === 1 ? "working" : "completed" };
    reply({ jsonrpc: "2.0", id, result: { kind: "task", id: "t", contextId: "c", status, artifacts } });
  });
  await new Promise<void>((resolve) => server.listen(0, "127.0.0.1", resolve));
  onTestFinished(() => void server.close().closeAllConnections());
  const url: string = `http://127.0.0.1:${(server.address() as any).port}/`;
  const box = scratch();
  await box.model([delegate(), echo]);
  const agent = box.agent({ outsideAgents: { far: { description: "Far", url } }, allowNetwork: true });
  expect((await agent.run("go")).text).toMatch(/^Old answer\./);
  expect(methods).toEqual(["message/send", "tasks/get", "tasks/get"]);
});

test("labelled data goes only to an outside agent that may have it", async () => {
  const far = scratch();
  const theirs = await configured(far, ["Got it."]);
  const { url, token } = await served(far);
  const box = scratch({ "private.txt": "x" });
  box.env.FAR = token;
  for (const [sink, outcome] of [
    ["subagent", /may not go to agent:far/],
    ["agent:far", /^Got it/],
  ] as const) {
    expect(theirs.requests).toEqual([]);
    await box.model([call("read", { path: "private.txt" }), delegate(), echo]);
    const labels = { paths: { "private.txt": ["hr"] }, sinks: { model: ["hr"], network: ["hr"], [sink]: ["hr"] } };
    const agent = box.agent({
      outsideAgents: { far: { description: "Far", url, key: "FAR" } },
      allowNetwork: true,
      labels,
    });
    expect((await agent.run("go")).text).toMatch(outcome);
  }
});

test("a card cannot send the task elsewhere, and a cancel reaches the other agent", async () => {
  const far = scratch();
  const theirs = await configured(far, [{ hang: true }]);
  const { url, token, client } = await served(far);
  const card = await (await fetch(`${url}.well-known/agent-card.json`)).text();
  const front = createServer((_, response) => response.end(card));
  await new Promise<void>((resolve) => front.listen(0, "127.0.0.1", resolve));
  onTestFinished(() => void front.close());
  const box = scratch();
  box.env.FAR = token;
  const at = (url) => ({ outsideAgents: { far: { description: "Far", url, key: "FAR" } }, allowNetwork: true });
  await box.model(({ result }) => result ?? delegate());
  expect((await box.agent(at(`http://127.0.0.1:${(front.address() as any).port}`)).run("go")).text).toContain(
    "Its card points to",
  );
  expect(theirs.requests).toEqual([]);

  const session = await box.start(at(url));
  const turn = session.send("go");
  await expect.poll(() => theirs.requests.length).toBe(1);
  await session.cancel();
  expect((await turn).reason).toBe("cancelled");
  await expect
    .poll(async () => (await client.listTasks(ListTasksRequest.fromJSON({}))).tasks[0]?.status.state)
    .toBe(TaskState.TASK_STATE_CANCELED);
});

test("an ACP agent works inside the walls, asks through the user, and goes on with its session", async () => {
  const box = scratch();
  const theirs = await box.model([
    { text: "Looking.", ...bash(`echo hi > made; touch ${box.home}/escaped`) },
    "Made.",
    "Again.",
  ]);
  const own = box.path(".far");
  box.write(
    ".far/config/sworn/config.jsonc",
    JSON.stringify({ baseUrl: theirs.url, model: "m", sandbox: "danger-full-access", permissions: { ask: ["bash"] } }),
  );
  const places = ["CONFIG", "DATA", "CACHE"].map((name) => `XDG_${name}_HOME=${own}/${name.toLowerCase()}`);
  const outsideAgents = { far: { description: "Far", command: ["env", ...places, process.execPath, BIN, "acp"] } };
  const again = () => call("agent", { child: bodies(session, "result")[0].details.child, task: "More" });
  await box.model([delegate(), again, ({ results }) => results.join("|")]);
  const session = await box.start({ outsideAgents, approve: ({ rules }) => ({ allow: true, remember: !!rules }) });
  expect((await session.send("go")).text).toMatch(/^Made\..*\|Again\./s);
  expect(bodies(session, "question").map(({ reason }) => reason)).toEqual([
    expect.stringContaining("network"),
    "An outside agent asks for this.",
  ]);
  expect(box.read("made")).toBe("hi\n");
  expect(() => box.read("~/escaped")).toThrow();
  expect(String(theirs.requests[2].raw)).toContain("Do it");
});

test("an ACP agent that cannot start is named, with what it said", async () => {
  const box = scratch();
  await box.model([delegate(), echo]);
  const far = { description: "Far", command: ["sh", "-c", "echo Log in first >&2; exit 3"], network: false };
  expect((await box.agent({ outsideAgents: { far } }).run("go")).text).toMatch(
    /outside agent far failed.*Log in first/s,
  );
});
