// The limits of the terminal and of the browser's server. Those that need Chromium are in ../web/app.test.ts.
import { once } from "node:events";
import { copyFileSync, utimesSync } from "node:fs";
import { get, request } from "node:http";
import { dirname, join } from "node:path";
import { text } from "node:stream/consumers";
import { expect, onTestFinished, test, vi } from "vitest";
import { LocalLive } from "../../../src/hosts/live/local.ts";
import { liveIds } from "../../../src/hosts/live/socket.ts";
import { Room } from "../../../src/hosts/web/room.ts";
import { serveWeb } from "../../../src/hosts/web/server.ts";
import { bodies, call } from "../../support/index.ts";
import { chat, ctrl, KEY, pasted, terminal } from "../../tui/terminal.ts";
import { type Box, serve } from "../../web/support.ts";
import { MB, scratch, times } from "./support.ts";

const MINUTE = 60_000;
const storeOf = (box: Box) => box.agent().withSeams(async (seams) => seams.use("store"));

test("a message of over 80 MB from the browser is refused, and the session goes on", async () => {
  const box = scratch();
  const { url, headers, ask, watch } = await serve(box, await box.model([]));
  const { id } = await ask("sessions", {});
  // It is refused by its stated length, before any of it is read.
  const post = request(new URL(`/api/sessions/${id}/submit`, url), {
    method: "POST",
    headers: { ...headers, "content-length": 80 * MB + 1 },
  });
  post.on("error", () => {}).write("{");
  const [refusal] = await once(post, "response");
  expect([refusal.statusCode, await text(refusal)]).toEqual([413, expect.stringContaining("over 80 MB")]);
  post.destroy();
  await ask(`sessions/${id}/submit`, { text: "smaller" });
  await expect.poll((await watch(id)).ends).toEqual(["done"]);
});

test("a tab that stops reading is cut off after 5,000 batches, and catches up from the record", async () => {
  const box = scratch();
  await box.model(["Said meanwhile"]);
  const opened: any[] = [];
  const spy = { name: "spy", setup: () => ({ hooks: { open: (session: any) => void opened.push(session) } }) };
  const agentIn = async () => box.agent({ plugins: [spy] });
  const server = await serveWeb({
    home: box.agent(),
    agentIn,
    store: await storeOf(box),
    hostname: "127.0.0.1",
    port: 0,
  });
  onTestFinished(() => server.close());
  const headers = { authorization: `Bearer ${new URL(server.url).searchParams.get("token")}` };
  const api = (path: string) => new URL(`/api/sessions${path}`, server.url);
  await fetch(api(""), { method: "POST", headers, body: "{}" });
  const [session] = opened;
  const stream = async () => (await once(get(api(`/${session.id}/stream`), { headers }), "response"))[0];

  const stalled = await stream();
  // The system's buffers take some thousands more.
  for (let sent = 0; sent < 15_000; sent++) {
    session.notice("x".repeat(4000));
    await new Promise(setImmediate);
  }
  await session.send("go");
  const received = await text(stalled);
  expect(received.split("\n").length).toBeGreaterThan(5000);
  expect(received.includes("Said meanwhile")).toBe(false);
  let again = "";
  (await stream()).on("error", () => {}).on("data", (chunk: Buffer) => (again += chunk));
  await expect.poll(() => again).toContain("Said meanwhile");
});

test.each([
  ["a background job", call("bash", { command: "until [ -e stop ]; do sleep 0.05; done", background: true }), "go", 2],
  ["a command of the user's", "unused", "!until [ -e stop ]; do sleep 0.05; done", 0],
])("a session with no tab is closed after 30 minutes at rest, but not under %s", async (_, reply, line, turns) => {
  const box = scratch();
  await box.model([reply]);
  const agent = box.agent({ interactive: true });
  const session = await agent.start();
  const room = new Room(session.id, { store: await storeOf(box), paths: agent.paths, agentIn: async () => agent });
  vi.useFakeTimers({ toFake: ["Date", "setInterval", "clearInterval"] });
  onTestFinished(() => void vi.useRealTimers());
  onTestFinished(async () => void (await room.close()));
  const live = (await room.host(agent, session)) as LocalLive;
  /** Who runs it after that long. A look waits for a closing that has begun, and starts the time again. */
  const after = async (minutes: number) => {
    await vi.advanceTimersByTimeAsync(minutes * MINUTE);
    (await room.watch(0, () => {}))();
    return room.source;
  };
  void room.submit({ text: line });
  await expect.poll(() => session.head && [...bodies(session, "end"), ...bodies(session, "subcall")].length).toBe(1);
  expect(await after(90)).toBe("here");
  box.write("stop", "");
  await expect.poll(() => [live.working, bodies(session, "end").length]).toEqual([false, turns]);
  expect(await after(29)).toBe("here");
  expect(await after(31)).toBe("stored");
  expect((await box.open()).id).toBe(session.id);
});

test("the browser lists 200 sessions and a picker 100, and older ones are found and opened", async () => {
  const box = scratch();
  await box.model([]);
  const { session: oldest } = await box.agent().run("The needle");
  const { session: other } = await box.agent().run("Some hay");
  const hay = box.recordPath(other);
  for (const name of times(200, (n) => `copy-${n}.jsonl`)) copyFileSync(hay, join(dirname(hay), name));
  utimesSync(box.recordPath(oldest), 1000, 1000);
  const { ask } = await serve(box);
  const ids = async (path: string) => (await ask(path)).sessions.map(({ id }: any) => id);
  const listed = await ids("sessions");
  expect([listed.length, listed.includes(oldest)]).toEqual([200, false]);
  expect(await ids("sessions?search=needle")).toEqual([oldest]);

  const { id } = await ask("sessions", {});
  const { title, choices } = await ask(`sessions/${id}/submit`, { text: "/resume" });
  expect([title, choices.length]).toEqual([expect.stringContaining("sworn sessions --search"), 100]);
  expect((await box.sworn(["sessions", "--search", "needle"])).stdout).toContain(oldest);
  expect(await ask(`sessions/${id}/submit`, { text: `/resume ${oldest.slice(0, 13)}` })).toEqual({
    type: "session",
    id: oldest,
  });
});

test.each([
  ["300 items", 110, 0, 100],
  ["200,000 characters", 12, 20_000, 10],
])("the terminal prints at most %s again, and sworn show prints all", async (_, turns, length, printed) => {
  const box = scratch();
  await box.model(({ n }) => `Reply ${n}.\n\n${`${"word ".repeat(15)}\n\n`.repeat(Math.ceil(length / 77))}`);
  const session = await box.start({ contextWindow: 10_000_000 });
  for (let turn = 0; turn < turns; turn++) await session.send("go");
  await session.close();
  const tty = terminal(box, ["-c"]);
  await tty.see(`Reply ${turns - 1}.`);
  expect(tty.all()).toContain(`earlier items. To read them: sworn show ${session.id}`);
  expect(tty.all().match(/Reply \d+\./g)).toHaveLength(printed);
  expect((await box.sworn(["show"])).stdout.match(/Reply \d+\./g)).toHaveLength(turns);
});

test("the terminal expands a result to 2,000 lines, and sworn show --full prints all", async () => {
  const tool =
    'export default { tools: [{ name: "count", description: "Counts.", input: { type: "object" }, run: () => "l\\n".repeat(2100) }] };';
  const box = scratch({ "~/.config/sworn/plugins/count.mjs": tool });
  const { tty } = await chat(box, [call("count")], ["go"]);
  await tty.see("✓ Done");
  tty.press(ctrl("o"));
  await tty.see("… 100 earlier lines");
  expect(tty.all().match(/^ {2}│ l$/gm)).toHaveLength(2000);
  expect((await box.sworn(["show", "--full"])).stdout.match(/^ +l$/gm)).toHaveLength(2100);
});

test("outside Linux, a session whose socket's path is over 103 bytes runs, and says that it is not shared", async () => {
  const box = scratch();
  box.env.XDG_DATA_HOME = box.path(`~/${"deep/".repeat(21)}`);
  await box.model([]);
  const [agent, session] = [box.agent(), await box.start()];
  const notices: string[] = [];
  session.watch((update) => update.type === "notice" && notices.push(update.text));
  const platform = vi.spyOn(process, "platform", "get").mockReturnValue("darwin");
  await new LocalLive(agent, session).share().finally(() => platform.mockRestore());
  expect(notices).toEqual([expect.stringContaining("Set XDG_DATA_HOME to a shorter folder")]);
  expect(liveIds(agent.paths)).toEqual([]);
  expect((await session.send("go")).reason).toBe("done");
});

test.each([
  ["a message of 20,000 characters", `${"word ".repeat(998)}last word\n`.repeat(4).replace(/\n$/, ".")],
  ["a line of 5,000", `${"word ".repeat(999)}last.`],
])("Up brings back %s, and skips a longer one", async (_, fits) => {
  const box = scratch();
  const { tty, model } = await chat(box, ["First.", "Second.", "Third."]);
  for (const [keys, reply] of [
    [pasted(fits), "First."],
    [pasted(`${fits}!`), "Second."],
    [KEY.up, "Third."],
  ]) {
    tty.press(keys);
    await tty.gone("Describe a task");
    tty.press(KEY.enter);
    await tty.see(new RegExp(`${reply}\\s+✓ Done`));
  }
  expect(model.requests.map(({ body }) => body.messages.at(-1).content)).toEqual([fits, `${fits}!`, fits]);
});
