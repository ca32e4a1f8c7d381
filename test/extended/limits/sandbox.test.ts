// The limits of files, commands, terminals, language servers and the web.
import { mkdirSync, symlinkSync } from "node:fs";
import { expect, onTestFinished, test, vi } from "vitest";
import { SERVER, serve } from "../../reach/support.ts";
import { bodies, call } from "../../support/index.ts";
import { HEAVY, MB, passEach, scratch, times } from "./support.ts";

passEach({
  "typing over 100,000 characters": () => ({
    reply: call("terminal", { command: "cat", text: "x".repeat(100_001) }),
    says: "100000",
  }),
  "over 1,000 keys": () => ({
    reply: call("terminal", { command: "cat", keys: times(1001, () => "up") }),
    says: "1000",
  }),
  "a terminal's wait over 600 s": () => ({ reply: call("terminal", { command: "cat", timeout: 601 }), says: "600" }),
  "a job's wait over an hour": () => ({ reply: call("jobs", { action: "wait", job: 1, timeout: 3601 }), says: "3600" }),
  "an address over 8,000 characters": () => ({
    reply: call("fetch", { url: `http://127.0.0.1/${"a".repeat(8000)}` }),
    says: "8000",
  }),
});

/** Starts a call, waits for it to set a timer of this length, and lets that time pass. */
async function afterWaiting(ms: number, start: () => Promise<any>) {
  const timers = vi.spyOn(globalThis, "setTimeout");
  onTestFinished(() => timers.mockRestore());
  const running = start();
  const [fire] = await vi.waitUntil(() => timers.mock.calls.find(([, delay]) => delay === ms), 60_000);
  fire();
  return running;
}

test("a diff is cut at 64 KB, and left out for a file over 8 MB", async () => {
  const { main } = await scratch({ large: `old\n${"line\n".repeat(2 * MB)}` }).start();
  const { diff } = (await main.call("write", { path: "a", content: "line\n".repeat(50_000) })).details as any;
  expect([diff.length < 66_000, diff.slice(-40)]).toEqual([true, expect.stringContaining("is not shown")]);
  const edited = await main.call("edit", { path: "large", old: "old", new: "new" });
  expect([edited.status, edited.details]).toEqual(["ok", { path: "large" }]);
});

test("where ripgrep cannot run, grep reads files of up to 8 MB", async () => {
  const files = { fits: "hit\n".padEnd(8 * MB), over: "hit\n".padEnd(8 * MB + 1) };
  const { main } = await scratch().start({ workspace: { type: "memory", files } });
  const { text } = await main.call("grep", { pattern: "hit" });
  expect([text.match(/^\w+(?=\n1:hit)/gm), text]).toEqual([["fits"], expect.stringContaining("not searched: over")]);
});

test("a path may go through 40 links, and not 41", async () => {
  const box = scratch({ link0: "text" });
  for (const n of times(41, (n) => n)) symlinkSync(`link${n}`, box.path(`link${n + 1}`));
  const { main } = await box.start();
  expect((await main.call("read", { path: "link40" })).text).toBe("text");
  expect((await main.call("read", { path: "link41" })).text).toContain("a loop of symbolic links");
});

test(
  "past 50,000 folders the user is told of the guards, and nothing runs that should have paths hidden",
  HEAVY,
  async () => {
    const box = scratch({ ".gitignore": "many" });
    for (const n of times(50_000, (n) => n)) mkdirSync(box.path(`many/${n % 100}/${n}`), { recursive: true });
    const session = await box.start();
    const notices: string[] = [];
    session.watch((update) => void (update.type === "notice" && notices.push(update.text)));
    expect((await session.main.call("bash", { command: "echo ran" })).text).toBe("ran\n");
    expect(notices.join()).toContain("only in the first 50000 folders");
    expect(bodies(session, "workspace.walls")).toMatchObject([{ guards: false }]);
    const hiding = session.main.workspace.within({ hide: ["**/.env"] });
    await expect(hiding.exec("true", { onOutput() {} })).rejects.toThrow("Narrow the patterns");
  },
);

test("a wait for a job returns after 120 s, and the job goes on", async () => {
  const { main } = await scratch().start();
  await main.call("bash", { command: "sleep 600", background: true });
  const { text } = await afterWaiting(120_000, () => main.call("jobs", { action: "wait", job: 1 }));
  expect(text).toContain("Job 1 has been running");
});

test("a terminal keeps its last 2,000 lines", async () => {
  const { main } = await scratch().start();
  const { text } = await main.call("terminal", { command: "seq 2500", until: "never", timeout: 60 });
  expect(text).toMatch(/^\[Earlier lines are gone\]\n46\d\n[\s\S]*\n2500\n/);
});

/** Seven languages, `.t0` to `.t6`, whose servers go by a name of the test's. */
async function withServers(script: string, files = {}) {
  const box = scratch({ "server.cjs": script, ...Object.fromEntries(times(7, (n) => [`a.t${n}`, "BAD"])), ...files });
  const server = (n: number) => [
    `t${n}`,
    { command: [process.execPath, "server.cjs"], languages: { [`.t${n}`]: "t" } },
  ];
  const { main } = await box.start({ languageServers: Object.fromEntries(times(7, server)) });
  return { box, main, check: async (path: string) => (await main.call("lsp", { action: "diagnostics", path })).text };
}

test("a seventh language server stops the oldest, and a file over 4 MB is refused", async () => {
  const saysWho = SERVER.replace('"bad"', "who").replace("let held", "const who = crypto.randomUUID(); let held");
  const { check } = await withServers(saysWho, { "large.t6": "x".repeat(4 * MB + 1) });
  const first: string[] = [];
  for (const n of times(7, (n) => n)) first.push(await check(`a.t${n}`));
  expect(first).toEqual(times(7, () => expect.stringMatching(/^1:1 error: /)));
  expect(await check("a.t1")).toBe(first[1]);
  expect(await check("a.t0")).not.toBe(first[0]);
  expect(await check("large.t6")).toContain("4 MB");
});

test("a language server is started three times at most", async () => {
  const { box, check } = await withServers(SERVER, { "a.t0": "CRASH" });
  for (const _ of times(3, (n) => n)) expect(await check("a.t0")).toContain("exit code 7");
  box.write("a.t0", "fine");
  expect(await check("a.t0")).toContain("exit code 7");
});

test("a language server's answer is cut at 100 lines, or 10 after an edit", async () => {
  // On a busy machine, the answer could miss the 3 s that an edit waits.
  const { setTimeout: later } = globalThis;
  const patient = vi.spyOn(globalThis, "setTimeout");
  patient.mockImplementation((fire, ms, ...args) => later(fire, ms === 3000 ? 60_000 : ms, ...args));
  onTestFinished(() => patient.mockRestore());
  const { main, check } = await withServers(SERVER.replace(/\[(\{ range.*message \})\]/, "Array(150).fill($1)"));
  expect(await check("a.t0")).toMatch(/^(1:1 error: bad\n){100}\[And 50 more\]$/);
  expect((await main.call("write", { path: "b.t0", content: "BAD" })).text).toMatch(
    /:\n(.*bad\n){10}\[And 140 more\]$/,
  );
});

test("a silent language server holds an edit for 3 s, and a question for 60", async () => {
  const { main, check } = await withServers("process.stdin.resume()");
  expect((await main.call("write", { path: "b.t0", content: "BAD" })).text).toContain("has not checked it yet");
  expect(await afterWaiting(60_000, () => check("a.t0"))).toContain("no answer in 60 seconds");
});

test("search takes 400 characters and gives 8 results, and it and fetch wait 30 s", async () => {
  const results = times(20, (n) => ({ url: `result${n}` }));
  const site = await serve(({ url }, response) => url.includes("silent") || response.end(JSON.stringify({ results })));
  const webSearch = { provider: "searxng", url: site.url } as const;
  const { main } = await scratch().start({ allowNetwork: true, privateHosts: [site.host], webSearch });
  expect((await main.call("search", { query: "q".repeat(401) })).text).toContain("<=400");
  expect((await main.call("search", { query: "q".repeat(400) })).text.match(/result/g)).toHaveLength(8);

  const timeout = AbortSignal.timeout;
  const shortened = vi.spyOn(AbortSignal, "timeout").mockImplementation((ms) => timeout(ms === 30_000 ? 100 : ms));
  onTestFinished(() => shortened.mockRestore());
  expect((await main.call("search", { query: "silent" })).text).toContain("took over 30 seconds");
  expect((await main.call("fetch", { url: `${site.url}/silent` })).text).toContain("took over 30 seconds");
});
