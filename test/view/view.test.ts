import { statSync } from "node:fs";
import { build } from "rolldown";
import { expect, onTestFinished, test } from "vitest";
import { LocalLive } from "../../src/hosts/live/local.ts";
import { connectLive, liveIds, serveLive } from "../../src/hosts/live/socket.ts";
import { footerOf, titleOf, View, waitingIn } from "../../src/hosts/view/index.ts";
import { bash, call, scratch } from "../support/index.ts";
import { saying } from "../tui/terminal.ts";

const outline = (view: View, lane = "main") =>
  view.lane(lane).blocks.map((block: any) => {
    const words = block.type === "call" ? `${titleOf(block)} ${block.status}` : (block.text ?? block.end?.reason);
    return `${block.type} ${words ?? ""}`.trim();
  });

async function open(script: any, options = {}, box = scratch({ "a.txt": "A\n" })) {
  await box.model(script);
  const agent = box.agent({ interactive: true, ...options });
  const session = await agent.start();
  onTestFinished(() => session.close());
  const live = new LocalLive(agent, session);
  const view = new View();
  live.watch((update) => view.apply(update));
  return { box, agent, session, live, view };
}

test("a replay gives the blocks that were seen live, and follows a branch", async () => {
  const todo = call("use", { tool: "todo", args: { items: [{ text: "Look", status: "pending" }] } });
  const { session, live, view } = await open([call("read", { path: "a.txt" }), todo, bash("false"), "One", "Two"], {
    price: "1,1",
    budget: "5",
  });
  await session.send("first");
  const { leaf } = session.main.state;
  await live.submit({ text: "!echo hi" });
  await session.send("second");
  const first = [
    "user first",
    "reply",
    "call read a.txt ok",
    "reply",
    "call todo ok",
    "reply",
    "call bash false error",
    "reply One",
    "summary done",
  ];
  expect(outline(view)).toEqual([...first, "call bash echo hi ok", "user second", "reply Two", "summary done"]);
  expect(outline(new View(session.state.events))).toEqual(outline(view));
  expect(view.todos).toHaveLength(1);
  expect(footerOf(view.state)).toMatchObject({
    model: "scripted",
    cost: expect.stringMatching(/^\$0\.0.* of \$5\.00$/),
  });
  await session.main.branch(leaf);
  expect(outline(view)).toEqual(first);
});

test("a lane has its own blocks, and is tied to the call that started it", async () => {
  const run = async (_, { lane, call }) =>
    (await lane.session.lane("helper", { from: { lane: "main", call }, inherit: false }).send("task")).text;
  const tools = [{ name: "delegate", description: "Delegates.", input: { type: "object" }, run }];
  const { session, live, view } = await open([call("delegate"), "Helped", "Thanks"], { tools });
  await session.send("go");
  expect(outline(view, "helper")).toEqual(["user task", "reply Helped", "summary done"]);
  expect(view.main.blocks.find(({ type }) => type === "call")).toMatchObject({ lanes: ["helper"], status: "ok" });
  expect(await live.submit({ text: "/lanes helper" })).toEqual({ type: "watch", lane: "helper" });
});

test("another process sees the text in flight, steers and cancels, however long the socket's path", async () => {
  const box = scratch();
  box.env.XDG_DATA_HOME = box.path(`~/${"deep/".repeat(process.platform === "linux" ? 30 : 0)}`);
  const { agent, session, live, view } = await open([saying("In ", "flight")], {}, box);
  await live.submit({ text: "go" });
  await expect.poll(() => view.main.reply?.text).toBe("In flight");
  const stop = await serveLive(live, agent.paths, session.id);
  expect(statSync(`${agent.paths.data}/live/${session.id}`).mode & 0o777).toBe(0o600);

  const remote = await connectLive(agent.paths, session.id);
  const far = new View();
  const unwatch = remote.watch((update) => far.apply(update));
  await expect.poll(() => outline(far)).toEqual(["user go", "reply In flight"]);
  unwatch();
  far.forgetInFlight();
  remote.watch((update) => far.apply(update), far.state.events.length);
  await remote.submit({ text: "later", mode: "queue" });
  await expect.poll(() => waitingIn(far.state, "main")).toMatchObject([{ text: "later" }]);
  expect(outline(far)).toEqual(["user go", "reply In flight"]);
  await expect(remote.submit({ text: "/nope" })).rejects.toMatchObject({ code: "usage" });
  expect((await remote.complete("/ex")).items.map(({ value }) => value)).toContain("/exit");
  expect(await remote.cancel()).toMatchObject([{ text: "later" }]);

  stop();
  await remote.closed;
  await expect(remote.info()).rejects.toMatchObject({ code: "closed" });
  expect(liveIds(agent.paths)).toEqual([]);
  expect(await connectLive(agent.paths, session.id)).toBeUndefined();
  await expect(connectLive(agent.paths, "../other")).rejects.toMatchObject({ code: "usage" });
});

test("a command in the sandbox cannot see the session's socket", async () => {
  const { agent, session, live } = await open([]);
  await session.send("go");
  onTestFinished(await serveLive(live, agent.paths, session.id));
  const path = `${agent.paths.data}/live/${session.id}`;
  expect(statSync(path).isSocket()).toBe(true);
  expect(
    (await session.main.call("bash", { command: `test -S ${path} && echo seen || echo hidden` })).text.trim(),
  ).toBe("hidden");
});

test("the view needs nothing of Node", async () => {
  const { output } = await build({ input: "src/hosts/view/index.ts", write: false, external: /^node:/ });
  expect(output.flatMap((chunk: any) => chunk.imports)).toEqual([]);
  expect(output[0].code).not.toMatch(/\b(Buffer|process)\./);
});
