import { expect, test } from "vitest";
import { bash, call, scratch } from "../support/index.ts";
import { configured, serve, verified } from "./support.ts";

/** A client with no library, as the manual describes one. */
function connect(box) {
  const server = serve(box, ["rpc"]);
  const messages = () =>
    server.output.stdout
      .split("\n")
      .slice(0, -1)
      .map((line) => JSON.parse(line));
  const write = (message) => server.child.stdin.write(`${JSON.stringify({ jsonrpc: "2.0", ...message })}\n`);
  const until = async (find) => {
    await expect.poll(() => find(messages()), { interval: 5 }).toBeTruthy();
    return find(messages());
  };
  let ids = 0;
  const request = async (method, params?) => {
    const id = `c${ids++}`;
    write({ id, method, params });
    const { result, error } = await until((all) => all.find((message) => message.id === id));
    return error ? Promise.reject(error) : result;
  };
  const updates = () => messages().flatMap(({ method, params }) => (method === "updates" ? params.updates : []));
  return { ...server, messages, write, until, request, updates };
}

test("a client drives a task with its own tool and an approval, then verifies and reopens it", async () => {
  const box = scratch();
  await configured(box, [call("add", { a: "x" }), call("add", { a: 1 }), ({ result }) => `It is ${result}\u2028.`]);
  const rpc = connect(box);
  const input = { type: "object", properties: { a: { type: "number" } } };
  const { session } = await rpc.request("start", {
    tools: [{ name: "add", description: "Add one.", input }],
    settings: { permissions: { ask: ["add"] } },
    interactive: true,
  });
  await rpc.request("watch", { session });
  const turn = rpc.request("send", { session, text: "go" });
  const { event } = await rpc.until(() => rpc.updates().find((update) => update.event?.kind === "question"));
  await rpc.request("answer", { session, question: event.seq, allow: true });
  const asked = await rpc.until((all) => all.find(({ method }) => method === "tool"));
  expect(asked.params).toMatchObject({ session, name: "add", args: { a: 1 } });
  rpc.write({ id: asked.id, result: "2" });
  expect(await turn).toMatchObject({ reason: "done", text: "It is 2\u2028.", cost: { spent: "0" } });
  expect(rpc.messages().at(-2).params.updates.at(-1).event.kind).toBe("end");
  expect(await rpc.request("call", { session, tool: "bash", args: { command: "echo hi" } })).toMatchObject({
    status: "ok",
  });
  expect((await rpc.request("info", { session })).cwd).toBe(box.cwd);
  expect(await rpc.request("command", { session, line: "/verify" })).toContain("integrity");
  await rpc.request("close", { session });
  expect(await rpc.request("verify", { target: session, require: ["integrity"] })).toMatchObject({ ok: true });
  expect(await rpc.request("verify", { target: session, require: ["witnessed"] })).toMatchObject({ ok: false });
  expect(await rpc.request("list")).toMatchObject([{ id: session, title: "go" }]);
  expect((await rpc.request("fork", { session })).session).not.toBe(session);
  await rpc.request("open", { session });
  await rpc.request("watch", { session, from: 0 });
  expect(rpc.updates().filter((update) => update.event?.kind === "end")).toHaveLength(2);
});

test("bad input is named, and the server goes on", async () => {
  const rpc = connect(scratch());
  rpc.child.stdin.write(
    `\ufeff{"jsonrpc":"2.0","id":7,"method":"version"}\r\n\r\n{oops\n[]\nnull\n${"x".repeat(81 * 2 ** 20)}\n`,
  );
  await expect(rpc.request("constructor")).rejects.toMatchObject({ code: -32601 });
  expect(
    rpc
      .messages()
      .filter(({ id }) => id === null)
      .map(({ error }) => error.code),
  ).toEqual([-32700, -32600, -32600, -32600]);
  expect(rpc.messages().find(({ id }) => id === 7).result).toHaveProperty("harness");
  await expect(rpc.request("send", { session: "x", txt: "go" })).rejects.toMatchObject({
    code: -32602,
    message: expect.stringContaining("txt"),
  });
  await expect(rpc.request("send", { session: "x", text: "go" })).rejects.toMatchObject({
    data: { code: "not_found" },
  });
  await expect(rpc.request("start", { settings: { modle: "x" } })).rejects.toMatchObject({
    data: { code: "settings" },
  });
});

test("the end of input stops the work and leaves a sound record, and what a plugin logs is not among the messages", async () => {
  const box = scratch({
    "~/.config/sworn/plugins/loud.mjs":
      'export default { name: "loud", setup() { console.log("hello"); return {}; } };',
  });
  await configured(box, [bash("sleep 600")]);
  const rpc = connect(box);
  const { session } = await rpc.request("start");
  await rpc.request("watch", { session });
  const turn = rpc.request("send", { session, text: "go" });
  await rpc.until(() => rpc.updates().find(({ type }) => type === "started"));
  rpc.child.stdin.end();
  expect((await turn).reason).toBe("cancelled");
  expect(await rpc.exited).toMatchObject({ code: 0, stderr: "hello\n" });
  box.write("~/.config/sworn/plugins/loud.mjs", 'export default { name: "loud", setup: () => ({}) };');
  expect((await verified(box)).claims.integrity.status).toBe("verified");
});
