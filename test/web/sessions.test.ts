import { readFileSync, statSync, writeFileSync } from "node:fs";
import { expect, onTestFinished, test } from "vitest";
import { LocalLive } from "../../src/hosts/live/local.ts";
import { serveLive } from "../../src/hosts/live/socket.ts";
import { embeddedIn } from "../../src/hosts/page/embed.ts";
import { readEvents } from "../../src/proof/record.ts";
import { call, scratch } from "../support/index.ts";
import { serve, unfinished } from "./support.ts";

test("looking takes no lock and changes nothing; acting opens the session, and leaving frees it", async () => {
  const box = scratch();
  const model = await box.model(["The capital is Lima.", "second", "third"]);
  const { session: id } = await box.agent().run("Ask about Peru");
  const before = readFileSync(box.recordPath());
  const { ask, watch } = await serve(box, model);
  const watcher = await watch(id);
  expect([watcher.source, watcher.ends()]).toEqual(["stored", ["done"]]);
  expect((await ask(`sessions/${id}/verify`)).claims.integrity.status).toBe("verified");
  expect(await ask(`sessions/${id}/info`, {})).toBeNull();
  expect((await ask("sessions?search=LIMA")).sessions).toMatchObject([{ id, cwd: box.cwd, title: "Ask about Peru" }]);
  expect((await ask(`sessions/${id}/submit`, { text: "/tree" })).choices).toHaveLength(2);
  expect((await ask("sessions?search=Quito")).sessions).toEqual([]);
  expect(readFileSync(box.recordPath())).toEqual(before);

  const other = await box.open();
  await other.send("from elsewhere");
  await expect.poll(watcher.ends).toHaveLength(2);
  await expect(ask(`sessions/${id}/submit`, { text: "mine" })).rejects.toThrow(/another|lock|in use/i);
  await other.close();

  await ask(`sessions/${id}/submit`, { text: "mine" });
  await expect.poll(watcher.ends).toHaveLength(3);
  expect(watcher.source).toBe("here");
  await ask(`sessions/${id}/release`, {});
  await expect.poll(() => watcher.source).toBe("stored");
  expect(watcher.seqs).toEqual(readEvents(readFileSync(box.recordPath())).map(({ seq }) => seq));
  expect((await box.open()).id).toBe(id);
});

test("a watcher that comes back gets the question that waits and the text in flight, once", async () => {
  const box = scratch();
  const model = await box.model([call("ask", { question: "Which one?" }), unfinished("Half a thou")]);
  const { ask, watch, child, ended } = await serve(box, model);
  const { id } = await ask("sessions", {});
  const first = await watch(id);
  await ask(`sessions/${id}/submit`, { text: "go" });
  await expect.poll(() => first.view.questions).toHaveLength(1);
  first.leave();

  const second = await watch(id);
  await ask(`sessions/${id}/answer`, { question: second.view.questions[0]?.seq, allow: true, text: "the red" });
  await expect.poll(() => second.view.main.reply?.text).toBe("Half a thou");
  expect(model.requests[1]?.result).toContain("the red");
  second.leave();
  expect((await watch(id, second.view)).view.main.reply?.text).toBe("Half a thou");

  child.kill("SIGTERM");
  await ended();
  expect((await box.sworn(["verify", id])).code).toBe(0);
  expect((await box.open()).main.state.ended?.reason).toBe("cancelled");
});

test("a session that another process serves is watched and steered, and outlives it", async () => {
  const box = scratch();
  const model = await box.model(["one", "two", "three"]);
  const agent = box.agent({ interactive: true });
  const session = await agent.start();
  onTestFinished(() => session.close());
  await session.send("in the terminal");
  const unserve = await serveLive(new LocalLive(agent, session), agent.paths, session.id);
  const { ask, watch } = await serve(box, model);
  const watcher = await watch(session.id);
  expect(watcher.source).toBe("terminal");
  await ask(`sessions/${session.id}/submit`, { text: "from the browser" });
  await expect.poll(() => session.main.state.ended?.text).toBe("two");

  await session.close();
  unserve();
  await expect.poll(() => watcher.source).toBe("stored");
  await ask(`sessions/${session.id}/submit`, { text: "on my own" });
  await expect.poll(watcher.ends).toEqual(["done", "done", "done"]);
});

test("a damaged record is named as such, and a tampered one is not continued", async () => {
  const box = scratch();
  const model = await box.model(["The answer is 4."]);
  const { session: id } = await box.agent().run("Add");
  const record = readFileSync(box.recordPath(), "utf8");
  const { ask } = await serve(box, model);
  writeFileSync(box.recordPath(), record.replace("is 4", "is 5"));
  expect((await ask(`sessions/${id}/verify`)).ok).toBe(false);
  await expect(ask(`sessions/${id}/submit`, { text: "go on" })).rejects.toThrow(/tampered/);
  writeFileSync(box.recordPath(), `junk\n${record}`);
  await expect(ask(`sessions/${id}/stream`)).rejects.toThrow(/is damaged/);
});

test("a provider's key is stored for the user alone, and is never sent back", async () => {
  const box = scratch();
  const model = await box.model(["hello"]);
  const { ask, watch } = await serve(box, undefined, [], { GROQ_API_KEY: "from-the-environment" });
  const key = "a-key-for-the-test-1234567890";
  await expect(ask("providers", { provider: "groq", model: "m", key })).rejects.toThrow(/set in the environment/);
  await expect.poll(() => ask("providers/models", { baseUrl: model.url })).toEqual(["scripted"]);
  expect(await ask("providers", { baseUrl: model.url, model: "scripted", key })).toEqual({ model: "local/scripted" });
  expect(statSync(box.path("~/.local/share/sworn/api-keys/SWORN_LOCAL_API_KEY")).mode & 0o777).toBe(0o600);
  expect(JSON.stringify(await ask("providers")) + box.read("~/.config/sworn/config.jsonc")).not.toContain(key);

  const { id } = await ask("sessions", {});
  await ask(`sessions/${id}/submit`, { text: "hi" });
  await expect.poll((await watch(id)).ends).toEqual(["done"]);
  expect(model.requests[0]?.headers.authorization).toBe(`Bearer ${key}`);
});

test("an exported page holds the bundle's exact bytes, and none of its text as markup", async () => {
  const box = scratch();
  await box.model(["</script><h1>planted</h1>"]);
  await box.agent().run("go");
  for (const name of ["run.html", "run.sworn"]) expect((await box.sworn(["export", "--out", name])).code).toBe(0);
  expect(Buffer.from(embeddedIn(box.read("run.html")) ?? "", "base64").toString()).toBe(box.read("run.sworn"));
  expect(box.read("run.html")).not.toContain("planted");
  expect(box.read("run.html")).toContain("connect-src 'none'");
});
