import { readFileSync, writeFileSync } from "node:fs";
import { expect, test } from "vitest";
import { tool, z } from "../../src/index.ts";
import { goalOf } from "../../src/plugin/changes.ts";
import { storeImage } from "../../src/plugin/images.ts";
import { todosOf } from "../../src/plugin/todo.ts";
import { sessionTree } from "../../src/plugin/tree.ts";
import { forkSession } from "../../src/sdk/fork.ts";
import { bash, bodies, call, scratch } from "../support/index.ts";
import { emit, failedClaims } from "./support.ts";

const PNG = "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNk+M9QDwADhgGAWjR9awAAAABJRU5ErkJggg==";
const said = (request: any) => request.body.messages.slice(1).map(({ content }: any) => content);

test("a fork of an open session carries its context, images, labels and plugin state, and none of its cost", async () => {
  const box = scratch();
  const model = await box.model([
    call("todo", { items: [{ text: "ship" }] }),
    ...[1, 2, 3, 4].map((tag) => call("emit", { tag, bytes: 3000 })),
    "first answer",
    "the summary",
  ]);
  const options = { tools: [emit], price: "1,1", budget: "5" };
  const parent = await box.start(options);
  const images = [await storeImage(parent.blobs, Buffer.from(PNG, "base64"))];
  await parent.send("look", { images, labels: ["private"] });
  await parent.command("/compact");
  const fork = await forkSession(box.agent({ tools: [emit], price: "1,1" }));
  try {
    expect(fork.state.session?.parent).toMatchObject({ session: parent.id, root: parent.head?.root });
    expect(fork.state.ledger).toMatchObject({ spent: 0n, ceiling: parent.state.ledger.ceiling });
    expect(fork.main.state.labels).toEqual(["private"]);
    expect(todosOf(fork.main.state)).toEqual([{ text: "ship", status: "pending" }]);
    expect(fork.state.events[5]?.time).toBe(parent.state.events[5]?.time);
    await parent.send("next");
    await fork.send("next");
    expect(said(model.requests.at(-1))).toEqual(said(model.requests.at(-2)));
    expect(model.requests.at(-1)?.raw.toString()).toContain(PNG);
    await fork.command("/uncompact");
    await fork.send("more");
    expect(model.requests.at(-1)?.raw.toString()).toContain("TAG-1");
    expect(await failedClaims(box, fork)).toEqual([]);
    expect((await box.sworn(["verify", fork.id, "--require", "integrity"])).code).toBe(0);
  } finally {
    await fork.close();
  }
});

test("a fork never runs a call that was open in its parent", async () => {
  const box = scratch();
  const model = await box.model([call("deploy")]);
  let runs = 0;
  const deploy = tool({ name: "deploy", description: "Deploys.", input: z.object({}), run: () => `run ${++runs}` });
  const parent = await box.start({ tools: [deploy] });
  await parent.send("go");
  const reply = parent.state.events.find(({ kind }) => kind === "reply");
  const fork = await forkSession(box.agent({ tools: [deploy] }), parent.id, reply?.seq);
  await fork.resume();
  expect(await failedClaims(box, fork)).toEqual([]);
  await fork.close();
  expect(runs).toBe(1);
  expect(model.requests.at(-1)?.result).toContain("may or may not have run");
  await expect(forkSession(box.agent(), parent.id, 999)).rejects.toThrow("has no event 999");
});

test("a fork can read the output that its parent spilled", async () => {
  const box = scratch();
  const pathIn = ({ result }: any) => /\/\S+\/output\/\w+\.txt/.exec(result)?.[0];
  const model = await box.model([bash("seq 20000"), "ok", (request) => bash(`sed -n 12345p ${pathIn(request)}`)]);
  await box.run("one");
  expect((await box.run("two", "--fork")).code).toBe(0);
  expect(model.requests.at(-1)?.result?.trim()).toBe("12345");
  expect((await box.sworn(["verify", "--require", "integrity"])).code).toBe(0);
});

test("--fork goes on from before the tampering, and never from a stranger's record", async () => {
  const box = scratch();
  const model = await box.model(["GOOD", "BALANCE-1111"]);
  await box.run("one");
  await box.run("two", "-c");
  const path = box.recordPath();
  writeFileSync(path, readFileSync(path, "utf8").replace("BALANCE-1111", "BALANCE-9999"));
  const forked = await box.run("three", "--fork");
  expect(forked.code).toBe(0);
  expect(forked.stderr).toContain("is damaged at event");
  expect(said(model.requests.at(-1))).toEqual(["one", "GOOD", "two", expect.stringContaining("damaged"), "three"]);
  expect((await box.sworn(["verify", "--require", "integrity"])).code).toBe(0);

  const other = scratch();
  await other.model([]);
  other.write(`~/.local/share/sworn/sessions/p/${path.split("/").at(-1)}`, readFileSync(path));
  const refused = await other.run("go", "--fork", "--session", path.slice(-22, -6));
  expect(refused.code).toBe(1);
  expect(refused.stderr).toContain("Nothing in it can be relied on");
});

test("/branch moves round the tree, and a summary of the branch left takes its labels", async () => {
  const box = scratch();
  const model = await box.model(["A1", "A2", "", "tried plan two", "A3", call("recall", { query: "A2" })]);
  const session = await box.start();
  await session.send("one");
  await session.send("two", { labels: ["private"] });
  const [{ target }] = sessionTree(session.state, { query: "TWO" }) as any;
  await expect(session.command(`/branch ${target} summary`)).rejects.toThrow("nothing moved");
  await session.command(`/branch ${target} summary`);
  await session.send("three");
  expect(said(model.requests.at(-1))).toEqual([
    "one",
    "A1",
    expect.stringMatching(/by-user="no".*tried plan two/s),
    "three",
  ]);
  expect(session.main.state.labels).toEqual(["private"]);
  expect(sessionTree(session.state).map(({ title, depth, active }) => [title.slice(0, 5), depth, active])).toEqual([
    ["one", 0, true],
    ["A1", 0, true],
    ["two", 1, false],
    ["A2", 1, false],
    ["On an", 1, true],
    ["three", 1, true],
    ["A3", 1, true],
  ]);
  await session.send("recall it");
  expect(bodies(session, "result")[0].text).toBe("Nothing matches.");
  for (const args of ["", "x", "-1", "9999"]) await expect(session.command(`/branch ${args}`)).rejects.toThrow("/tree");
  expect(await failedClaims(box, session)).toEqual([]);
});

test("sessions are named, searched and branched from the command line", async () => {
  const box = scratch();
  const model = await box.model(['The "Café" (v2) is ready', "second"]);
  await box.run("one", "--name", "Menu work");
  await box.run("two", "-c");
  const json = async (...args: string[]) =>
    (await box.sworn([...args, "--json"])).stdout.split("\n").flatMap((line) => (line ? JSON.parse(line) : []));
  expect(await json("sessions")).toMatchObject([{ title: "Menu work" }]);
  expect(await json("sessions", "--search", "absent")).toEqual([]);
  const [{ event }] = await json("sessions", "--search", '(V2) "CAFÉ"');
  await box.run("three", "--from", String(event));
  expect(said(model.requests.at(-1))).toEqual(["one", 'The "Café" (v2) is ready', "three"]);
  expect((await box.sworn(["show", "--tree"])).stdout).toMatch(/^ +\d+ \+ user: two\n.*\n\* +\d+ \+ user: three/m);
  expect(await box.run("x", "--from", "999")).toMatchObject({
    code: 2,
    stderr: expect.stringContaining("no event 999"),
  });
});

test("what was erased from a parent stays out of its fork", async () => {
  const box = scratch();
  const model = await box.model(["A1"]);
  const parent = await box.start();
  await parent.send("PRIVATE");
  await parent.close();
  const message = parent.state.events.find(({ kind }) => kind === "message");
  expect(await box.sworn(["erase", parent.id, String(message?.seq)])).toMatchObject({ code: 0 });
  await box.run("two", "--fork");
  expect(said(model.requests.at(-1))).toEqual([expect.stringContaining("removed"), "A1", "two"]);
  expect((await box.sworn(["verify", "--require", "integrity"])).code).toBe(0);
});

test("a fork from before the budget and the goal were set is still bound by them", async () => {
  const box = scratch();
  await box.model([]);
  const parent = await box.start({ price: "1,1" });
  await parent.send("one");
  const before = parent.main.state.leaf as number;
  await parent.command("/budget 2");
  await parent.command("/goal npm test");
  const fork = await forkSession(box.agent({ price: "1,1" }), parent.id, before);
  await fork.close();
  expect([fork.state.ledger.ceiling, goalOf(fork.state)]).toEqual([2n * 10n ** 12n, "npm test"]);
  expect((await box.sworn(["verify", fork.id, "--require", "integrity"])).code).toBe(0);
});
