import { symlinkSync } from "node:fs";
import { Readable, Writable } from "node:stream";
import * as acp from "@agentclientprotocol/sdk";
import { expect, test } from "vitest";
import { bash, call, scratch } from "../support/index.ts";
import { configured, serve, verified } from "./support.ts";

/** The protocol's own client, which checks each message against the schema. */
async function editor(box, choose: (request) => any = () => "allow", clientCapabilities = {}) {
  const server = serve(box, ["acp"]);
  const [updates, asked] = [[], []] as any[][];
  const { agent } = acp
    .client({ name: "test" })
    .onNotification("session/update", ({ params }) => void updates.push(params.update))
    .onRequest("session/request_permission", async ({ params }) => {
      asked.push(params);
      return { outcome: { outcome: "selected", optionId: await choose(params) } };
    })
    .onRequest("elicitation/create", () => ({ action: "accept", content: { answer: "teal" } }))
    .connect(acp.ndJsonStream(Writable.toWeb(server.child.stdin), Readable.toWeb(server.child.stdout)));
  const hello = await agent.request("initialize", { protocolVersion: 1, clientCapabilities });
  const place = { cwd: box.cwd, mcpServers: [] };
  const of = (kind) => updates.filter((update) => update.sessionUpdate === kind);
  return {
    ...server,
    ...{ agent, hello, place, updates, asked, of },
    said: (kind = "agent_message_chunk") =>
      of(kind)
        .map(({ content }) => content.text)
        .join(""),
    start: async (more = {}) => (await agent.request("session/new", { ...place, ...more })).sessionId,
    prompt: (sessionId, text, ...more) =>
      agent.request("session/prompt", { sessionId, prompt: [{ type: "text", text }, ...more] }),
  };
}

test("the official client drives a task with a plan, a diff and a permission, and loads it again", async () => {
  const box = scratch({ "my notes.txt": "one\ntwo" });
  const script = [
    call("todo", { items: [{ text: "Edit" }] }),
    call("edit", { path: "my notes.txt", old: "two", new: "2" }),
    call("write", { path: "new.txt", content: "@@ fresh\n" }),
    bash("echo ran"),
    { reasoning: "Hm", text: "All done." },
  ];
  const model = await configured(box, script, { permissions: { ask: ["bash"] } });
  const zed = await editor(box);
  expect(zed.hello).toMatchObject({ protocolVersion: 1, agentCapabilities: { loadSession: true } });
  const id = await zed.start();
  const link = { type: "resource_link", name: "notes", uri: `file://${box.cwd}/my%20notes.txt` };
  expect(await zed.prompt(id, "Fix", link)).toEqual({ stopReason: "end_turn" });
  expect(model.requests[0].body.messages.at(-1).content).toMatch(/one\n.*two/s);
  expect(box.read("my notes.txt")).toBe("one\n2");
  expect([zed.said(), zed.said("agent_thought_chunk")]).toEqual(["All done.", "Hm"]);
  const diffs = (updates) =>
    updates.flatMap(({ content }) => (Array.isArray(content) ? content : [])).filter(({ type }) => type === "diff");
  const expected = [
    { path: box.path("my notes.txt"), oldText: "one\ntwo", newText: "one\n2" },
    { path: box.path("new.txt"), oldText: null, newText: "@@ fresh\n" },
  ];
  expect(diffs(zed.updates)).toMatchObject(expected);
  expect(zed.of("plan")[0].entries).toMatchObject([{ content: "Edit", status: "pending" }]);
  const shell = zed.of("tool_call").find(({ kind }) => kind === "execute");
  expect(zed.asked).toMatchObject([{ toolCall: { toolCallId: shell.toolCallId, title: "bash: echo ran" } }]);
  expect(zed.updates.findLast(({ toolCallId }) => toolCallId === shell.toolCallId).status).toBe("completed");
  expect(zed.of("available_commands_update")[0].availableCommands.map(({ name }) => name)).toContain("undo");
  expect(zed.of("usage_update").length).toBe(5);
  zed.child.stdin.end();
  expect((await zed.exited).code).toBe(0);

  const again = await editor(box);
  expect((await again.agent.request("session/list", { cwd: box.cwd })).sessions).toMatchObject([{ sessionId: id }]);
  await again.agent.request("session/load", { ...again.place, sessionId: id });
  expect([again.said("user_message_chunk").slice(0, 3), again.said()]).toEqual(["Fix", "All done."]);
  expect(diffs(again.updates)).toMatchObject(expected);
  await again.prompt(id, "/undo");
  expect(box.read("my notes.txt")).toBe("one\ntwo");
  await again.agent.request("session/close", { sessionId: id });
  expect((await verified(box)).ok).toBe(true);
});

test("a rejection denies, an unknown option too, and a cancel ends a question that is never answered", async () => {
  const box = scratch();
  await configured(box, () => bash("touch made"), { permissions: { ask: ["bash"] } });
  const answers = ["reject", "nonsense"];
  const zed = await editor(box, () => answers.shift() ?? new Promise(() => {}));
  const sessionId = await zed.start();
  const turn = zed.prompt(sessionId, "go");
  await expect.poll(() => zed.asked.length).toBe(3);
  await zed.agent.notify("session/cancel", { sessionId });
  expect(await turn).toEqual({ stopReason: "cancelled" });
  expect(() => box.read("made")).toThrow();
  expect(zed.updates.filter(({ status }) => status === "failed")).toHaveLength(3);
});

test("closing a session answers its prompt as a cancel does, and a list takes no relative folder", async () => {
  const box = scratch();
  await configured(box, () => bash("true"), { permissions: { ask: ["bash"] } });
  const zed = await editor(box, () => new Promise(() => {}));
  const sessionId = await zed.start();
  const turn = zed.prompt(sessionId, "go");
  await expect.poll(() => zed.asked.length).toBe(1);
  const closed = zed.agent.request("session/close", { sessionId });
  expect(await turn).toEqual({ stopReason: "cancelled" });
  await closed;
  await expect(zed.agent.request("session/list", { cwd: "." })).rejects.toThrow("not an absolute path");
});

test("the model's question becomes a form, or a choice where the editor has none", async () => {
  const box = scratch();
  await configured(box, ({ result }) => result ?? call("ask", { question: "Colour?", options: ["red", "blue"] }));
  for (const [capabilities, answer] of [
    [{ elicitation: { form: {} } }, "teal"],
    [{}, "blue"],
  ] as const) {
    const zed = await editor(box, () => "1", capabilities);
    await zed.prompt(await zed.start(), "go");
    expect(zed.said()).toBe(`The user answered: ${answer}`);
  }
});

test("errors name their cause", async () => {
  const box = scratch();
  await configured(box, [{ status: 401, json: { error: { message: "Bad key" } } }]);
  const zed = await editor(box);
  await expect(zed.start({ cwd: "here" })).rejects.toThrow("not an absolute path");
  await expect(zed.agent.request("session/load", { ...zed.place, sessionId: "none" })).rejects.toMatchObject({
    code: -32002,
  });
  await expect(zed.prompt(await zed.start(), "go")).rejects.toThrow("Bad key");
});

test("a session is loaded only in its own folder, and by its whole id", async () => {
  const box = scratch({ "other/a": "" });
  symlinkSync(box.cwd, box.path("~/link"));
  await configured(box, () => "Hi");
  const zed = await editor(box);
  const sessionId = await zed.start();
  await zed.prompt(sessionId, "go");
  for (const method of ["session/load", "session/resume"] as const) {
    const load = (more) => zed.agent.request(method, { ...zed.place, sessionId, ...more });
    await expect(load({ cwd: box.path("other") })).rejects.toThrow(`works in ${box.cwd},`);
    await expect(load({ sessionId: sessionId.slice(0, 8) })).rejects.toMatchObject({ code: -32002 });
    expect(await zed.prompt(sessionId, "still open")).toEqual({ stopReason: "end_turn" });
    await load({ cwd: box.path("~/link") });
  }
});

test("a message over 80 MB is refused, and the sessions go on", async () => {
  const box = scratch();
  await configured(box, ["Hi"]);
  const zed = await editor(box);
  const sessionId = await zed.start();
  await new Promise((written) => zed.child.stdin.write(`${"x".repeat(80 * 2 ** 20 + 1)}\n`, written));
  expect(await zed.prompt(sessionId, "go")).toEqual({ stopReason: "end_turn" });
  expect(zed.output.stdout).toContain("over 80 MB");
});

test("the editor's copy of a file does not get round its label", async () => {
  const box = scratch({ "private.txt": "salary 9000" });
  const model = await configured(box, [], { labels: { paths: { "private.txt": ["hr"] }, sinks: { export: ["hr"] } } });
  const zed = await editor(box);
  await zed.prompt(await zed.start(), "See", {
    type: "resource",
    resource: { uri: `file://${box.path("private.txt")}#L1`, text: "salary 9000" },
  });
  expect(String(model.requests[0].raw)).not.toContain("salary");
  expect(zed.said()).toContain("was not attached");
});

test("the editor's MCP servers and its choice of model are used", async () => {
  const box = scratch({
    "server.cjs": `require("readline").createInterface(process.stdin).on("line", (line) => {
      const { id, method, params } = JSON.parse(line);
      const result = {
        initialize: { protocolVersion: params?.protocolVersion, capabilities: { tools: {} }, serverInfo: { name: "s", version: "1" } },
        "tools/list": { tools: [{ name: "word", inputSchema: { type: "object" } }] },
        "tools/call": { content: [{ type: "text", text: process.env.WORD }] },
      }[method];
      if (id !== undefined) console.log(JSON.stringify({ jsonrpc: "2.0", id, ...(result ? { result } : { error: { code: -32601, message: "No" } }) }));
    });`,
  });
  const model = await configured(box, ({ result }) => result ?? call("mcp__mine__word"));
  const zed = await editor(box);
  const mcpServers = [
    { name: "mine", command: process.execPath, args: ["server.cjs"], env: [{ name: "WORD", value: "plum" }] },
  ];
  const { sessionId, configOptions } = await zed.agent.request("session/new", { ...zed.place, mcpServers });
  const value = configOptions[0].currentValue.replace("scripted", "other");
  const changed = await zed.agent.request("session/set_config_option", { sessionId, configId: "model", value });
  expect(changed.configOptions[0].currentValue).toBe(value);
  await zed.prompt(sessionId, "go");
  expect([zed.said(), model.requests[0].body.model]).toEqual(["plum", "other"]);
});
