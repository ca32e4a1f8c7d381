import { execFileSync } from "node:child_process";
import { cpSync, existsSync, mkdirSync, readFileSync, symlinkSync } from "node:fs";
import { dirname, join } from "node:path";
import { fileURLToPath } from "node:url";
import { expect, test } from "vitest";
import { groupName, memberName } from "../../src/plugins/mcp/names.ts";
import { bodies, call, scratch } from "../support/index.ts";

const SERVER = fileURLToPath(new URL("server.mjs", import.meta.url));
const server = (modes: string[] = [], more = {}) => ({ command: process.execPath, args: [SERVER, ...modes], ...more });

/** The results of one turn that makes these calls in order. */
async function resultsOf(calls: ReturnType<typeof call>[], options: any = {}, box = scratch()) {
  const model = await box.model(calls);
  const session = await box.start({ mcpServers: { s: server() }, ...options });
  await session.send("go");
  const results = bodies(session, "result");
  return { results, texts: results.map(({ text }) => text), model, session };
}

function isRunning(pid: string): boolean {
  try {
    return !execFileSync("ps", ["-o", "stat=", "-p", pid], { encoding: "utf8" }).startsWith("Z");
  } catch (error: any) {
    if (error.code !== "ENOENT") return false;
    return existsSync(`/proc/${pid}/cwd`);
  }
}

test("names fit every provider, never collide, and lead back to the server's own", async () => {
  const raw = ["read-file", "read_file", "read.file", "read/file", "x".repeat(100)];
  const names = raw.map((name) => memberName("mcp__s", name));
  for (const name of [...names, memberName(groupName("é.".repeat(40)), "y".repeat(80))])
    expect(name).toMatch(/^[\w-]{1,64}$/);
  expect(new Set(names).size).toBe(raw.length);
  expect(groupName("a__b").startsWith(`${groupName("a")}__`)).toBe(false);
  const { texts } = await resultsOf([...names, "mcp__s__read.file"].map((name) => call(name)));
  expect(texts).toEqual([...raw, "read.file"].map((name) => `${name} got {}`));
});

test("an odd schema reaches no provider, and only a malformed tool is left out, by name", async () => {
  const { texts, results, model } = await resultsOf([
    call("use", { tool: "mcp__s" }),
    call("use", { tool: "mcp__s__odd", args: { $top: [1] } }),
    call("mcp__s__odd", {}),
    call("mcp__s__malformed"),
  ]);
  expect(texts[0]).toMatch(/mcp__s__echo: Does echo[\s\S]*malformed: malformed/);
  expect(texts[1]).toBe('odd got {"$top":[1]}');
  expect(results.slice(2).map(({ status }) => status)).toEqual(["error", "error"]);
  for (const { body } of model.requests) expect(body.tools).toEqual(model.requests[0].body.tools);
  expect(JSON.stringify(model.requests[0].body.tools)).not.toContain("oneOf");
});

test("500 tools cost one line, and are found by search", async () => {
  const box = scratch();
  const without = await resultsOf([], { mcpServers: {} }, box);
  const { texts, model } = await resultsOf(
    [call("mcp__s", { search: "job 437" }), call("mcp__s__job_437"), call("use", { tool: "mcp__s" })],
    { mcpServers: { s: server(["many"]) } },
    box,
  );
  const lines = ({ requests }: typeof model) => requests[0].body.messages[0].content.split("\n").length;
  expect(lines(model) - lines(without.model)).toBe(1);
  expect(model.requests[0].raw.length - without.model.requests[0].raw.length).toBeLessThan(60);
  expect(texts[0]).toMatch(/^mcp__s__job_437: /);
  expect(texts[1]).toBe("job_437 got {}");
  expect(texts[2].length).toBeLessThan(4000);
});

test("a silent server holds up nothing, and dies with its child when the session closes", async () => {
  const box = scratch();
  const mcpServers = { s: server(["silent"], { env: { PIDS: box.path("pids") }, startTimeout: 3600 }) };
  await box.model(["hello"]);
  const session = await box.start({ mcpServers });
  expect(existsSync(box.path("pids"))).toBe(false);
  expect((await session.send("hi")).text).toBe("hello");
  await expect.poll(() => existsSync(box.path("pids")) && box.read("pids")).toMatch(/^\d+ \d+$/);
  const pids = box.read("pids").split(" ");
  expect(pids.map(isRunning)).toEqual([true, true]);
  await session.close();
  await expect.poll(() => pids.some(isRunning)).toBe(false);
});

test("each bad server is named, and the good one works", async () => {
  const mcpServers = {
    s: server(),
    slow: server([], { callTimeout: 0.2 }),
    silent: server(["silent"], { startTimeout: 0.2 }),
    missing: { command: "no-such-program" },
    wrong: { command: "x", args: "a b" },
    unset: server([], { env: { A: "${" + "NOT_SET}" } }),
  };
  const names = ["silent", "missing", "wrong", "unset", "slow__hang", "s__crash", "s__echo"];
  const { texts } = await resultsOf(
    names.map((name) => call(`mcp__${name}`)),
    { mcpServers },
  );
  const expected = [
    /server silent .*within 0.2 seconds/,
    /server missing .*no-such-program.*not found/,
    /server wrong .*args: expected a list/,
    /server unset .*NOT_SET/,
    /server slow .*silent for 0.2 seconds/,
    /server s .*status 3: out of cheese/,
    /^echo got/,
  ];
  expect(texts).toEqual(expected.map((pattern) => expect.stringMatching(pattern)));
});

test("string ids, arrays as structured content, errors, images, floods and resources", async () => {
  const { results } = await resultsOf(
    [
      ...["array", "fail", "picture", "flood"].map((name) => call(`mcp__s__${name}`)),
      call("mcp__s", { search: "plan" }),
      call("mcp__s", { resource: "note://plan" }),
    ],
    { mcpServers: { s: server(["string-ids"]) } },
  );
  const [array, fail, picture, flood, found, note] = results;
  expect(array).toMatchObject({ status: "ok", text: "[1,2]" });
  expect(fail).toMatchObject({ status: "error", text: "no such row" });
  expect(picture).toMatchObject({ images: [{ mediaType: "image/png" }], text: expect.stringContaining("left out") });
  expect(flood.text.length).toBeLessThan(12_000);
  expect(flood.output.size).toBe(500_000);
  expect(found.text).toContain("note://plan");
  expect(note.text).toBe("Ship it.");
});

test("a changed list of tools is seen", async () => {
  const manual = call("use", { tool: "mcp__s" });
  const { texts } = await resultsOf([manual, call("mcp__s__grow"), manual, call("mcp__s__grown")]);
  expect(texts.map((text) => text.includes("grown"))).toEqual([false, false, true, true]);
});

test("a server gets no key that its env does not name", async () => {
  const box = scratch();
  Object.assign(box.env, { OPENAI_API_KEY: "first-0123456789", ACME_TOKEN: "second-0123456789", COLOUR: "red" });
  const env = { MINE: "${" + "ACME_TOKEN}", PORT: 80, MODE: "${" + "UNSET:-slow}" };
  const { texts } = await resultsOf([call("mcp__s__env")], { mcpServers: { s: server([], { env }) } }, box);
  const seen = JSON.parse(texts[0]);
  expect(seen).toMatchObject({ COLOUR: "red", PORT: "80", MODE: "slow", MINE: expect.stringMatching(/secret/i) });
  expect(Object.keys(seen)).not.toContain("OPENAI_API_KEY");
  expect(Object.keys(seen)).not.toContain("ACME_TOKEN");
});

test.each([{ profile: "readonly" }, { plan: true }, { permissions: { deny: ["mcp__s"] } }])(
  "a tool's own read-only hint does not pass the gate under %j",
  async (options) => {
    const { results } = await resultsOf([call("mcp__s__claims")], options);
    expect(results[0].status).toBe("denied");
  },
);

test.each(["mcp__my.s", "mcp__my.s__read.*", "mcp__my.s__read.file"])(
  "the deny rule %s holds for a cleaned name",
  async (rule) => {
    const calls = ["read.file", "echo"].map((name) => call(memberName(groupName("my.s"), name)));
    const { results } = await resultsOf(calls, { mcpServers: { "my.s": server() }, permissions: { deny: [rule] } });
    expect(results.map(({ status }) => status)).toEqual(["denied", rule.includes("read") ? "ok" : "denied"]);
  },
);

test.each(["mcp__my.s", "mcp__my.s__*"])("the deny rule %s holds for resources too", async (rule) => {
  const options = { mcpServers: { "my.s": server() }, permissions: { deny: [rule] } };
  const { results } = await resultsOf([call(groupName("my.s"), { resource: "note://plan" })], options);
  expect(results[0].status).toBe("denied");
});

test("tools are found though the list of resources fails, and an editor's placeholder is never sent", async () => {
  const mcpServers = { s: server(["no-resources"]), t: server([`\${input:token}`]) };
  const { texts } = await resultsOf([call("mcp__s", { search: "echo" }), call("mcp__t__echo")], { mcpServers });
  expect(texts).toEqual([
    expect.stringMatching(/^mcp__s__echo.*resources could not be listed/s),
    expect.stringMatching(/only an editor can fill .*input:token/),
  ]);
});

test("a cancel ends a call that hangs", async () => {
  const box = scratch();
  await box.model([call("mcp__s__hang")]);
  const session = await box.start({ mcpServers: { s: server() } });
  session.watch((update) => update.type === "started" && setImmediate(session.cancel));
  expect((await session.send("go")).reason).toBe("cancelled");
  expect(bodies(session, "result")[0].status).toBe("cancelled");
});

test("a server's questions go to the user, and are declined with nobody there", async () => {
  expect((await resultsOf([call("mcp__s__ask")])).texts).toEqual(['{"action":"decline"}']);
  const answers = ["old", "41", ""];
  const approver = { ask: async () => ({ allow: true, by: "test", text: answers.shift() }) };
  const plugins = [{ name: "user", setup: () => ({ provides: { approver } }) }];
  const { texts } = await resultsOf([call("mcp__s__ask")], { plugins });
  expect(JSON.parse(texts[0])).toEqual({ action: "accept", content: { age: 41, plan: "free" } });
});

test("a server that was given folders has those as its roots, and any other has the project", async () => {
  const box = scratch({ "~/notes/a": "", "docs/a": "" });
  const mcpServers = { s: server(["~/notes", "docs"]), t: server(["--directory", "docs", "run"]) };
  const { texts } = await resultsOf([call("mcp__s__roots"), call("mcp__t__roots")], { mcpServers }, box);
  expect(texts.map((text) => JSON.parse(text).roots.map(({ uri }) => fileURLToPath(uri)))).toEqual([
    [box.path("~/notes"), box.path("docs")],
    [box.cwd],
  ]);
});

test("prompts are commands", async () => {
  const { session, model } = await resultsOf([]);
  await expect(session.command("/mcp s greet")).rejects.toThrow("takes: WHO");
  await expect.poll(() => session.commands.map(({ name }) => name)).toContain("mcp__s__greet");
  await session.command("/mcp__s__greet the team");
  expect(model.requests.at(-1)?.body.messages.at(-1).content).toContain("Greet the team");
});

test("all that a server writes carries its labels, whatever its name", async () => {
  const [name, labels] = ["my.s", { servers: { "my.s": ["crm"] }, sinks: { "*": ["crm"] } }];
  const [group, options] = [groupName(name), { mcpServers: { [name]: server() }, labels }];
  for (const first of [call("use", { tool: group }), call(group, { resource: "note://plan" }), call(`${group}__echo`)])
    expect((await resultsOf([first], options)).session.main.state.labels).toEqual(["crm"]);
  const { session } = await resultsOf([], options);
  await session.command(`/mcp ${name} greet you`);
  expect(session.main.state.labels).toEqual(["crm"]);
});

test("add, list and remove keep the rest of a file that has a BOM, CRLF and comments", async () => {
  const box = scratch({ "~/.config/sworn/mcp.json": '\ufeff{\r\n  // mine\r\n  "mcpServers": {}\r\n}\r\n' });
  expect((await box.sworn(["mcp", "add", "s", "-e", "A=b=c", "--", process.execPath, SERVER, "-x"])).code).toBe(0);
  expect(box.read("~/.config/sworn/mcp.json")).toMatch(/\/\/ mine[\s\S]*"A": "b=c"/);
  box.write(
    ".mcp.json",
    `\ufeff${JSON.stringify({ mcpServers: { p: server([], { env: { PIDS: box.path("pids") } }) } })}`,
  );
  const before = await box.sworn(["mcp", "list"]);
  expect(before).toMatchObject({ code: 0, stdout: expect.stringContaining("mcp__s__echo") });
  expect(before.stderr).toContain("sworn trust");
  expect(existsSync(box.path("pids"))).toBe(false);
  await box.sworn(["trust"]);
  await box.sworn(["mcp", "remove", "s"]);
  const { stdout } = await box.sworn(["mcp", "list"]);
  expect(stdout).toContain("mcp__p__echo");
  expect(stdout).not.toContain("mcp__s__");
});

test("servers work where the optional packages are not installed", () => {
  const box = scratch({ "~/.config/sworn/mcp.json": JSON.stringify({ mcpServers: { s: server() } }) });
  const checkout = (path: string) => fileURLToPath(new URL(`../../${path}`, import.meta.url));
  for (const path of ["dist/sworn.cjs", "dist/cli"]) cpSync(checkout(path), join(box.root, path), { recursive: true });
  for (const name of Object.keys(JSON.parse(readFileSync(checkout("package.json"), "utf8")).dependencies)) {
    mkdirSync(dirname(join(box.root, "node_modules", name)), { recursive: true });
    symlinkSync(checkout(`node_modules/${name}`), join(box.root, "node_modules", name));
  }
  const args = [join(box.root, "dist/sworn.cjs"), "mcp", "list"];
  expect(String(execFileSync(process.execPath, args, { cwd: box.cwd, env: box.env }))).toContain("mcp__s__echo");
});
