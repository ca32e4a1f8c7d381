import { once } from "node:events";
import { cpSync, existsSync, readFileSync } from "node:fs";
import { createServer } from "node:http";
import { json } from "node:stream/consumers";
import { expect, onTestFinished, test } from "vitest";
import { bash, bodies, call, scratch } from "../support/index.ts";

const OWN = "~/.config/sworn";
const example = (name: string) => readFileSync(new URL(`../../examples/plugins/${name}`, import.meta.url), "utf8");
const says = (name: string, value: string, head = "") =>
  `${head}\nexport default { tools: [{ name: "${name}", description: "Says.", input: {}, run: () => ${value} }] };`;

test("the examples work through the command, with nothing installed", async () => {
  const box = scratch({
    [`${OWN}/plugins/dice.ts`]: `\ufeff${example("dice.ts").replaceAll("\n", "\r\n")}`,
    [`${OWN}/plugins/no-force-push.ts`]: example("no-force-push.ts"),
    [`${OWN}/one-shot-loop.ts`]: example("one-shot-loop.ts"),
    [`${OWN}/config.jsonc`]: '{ "profiles": { "one-shot": { "addPlugins": ["./one-shot-loop.ts"] } } }',
  });
  const model = await box.model([call("roll", { sides: 1 }), call("roll", { sides: 0 }), bash("git push --force")]);
  expect((await box.run("go")).code).toBe(0);
  expect(model.requests[3].results).toEqual([
    "You rolled 1.",
    expect.stringContaining("Invalid arguments"),
    expect.stringContaining("Forced pushes"),
  ]);
  const once = await box.model(() => call("roll", { sides: 1 }));
  expect((await box.run("--profile", "one-shot", "go")).code).toBe(0);
  expect(once.requests).toHaveLength(1);
});

test("the example folder brings a protocol and a prompt, and its session verifies", async () => {
  const server = createServer(async (request, response) => {
    if (request.method !== "POST") return void response.writeHead(404).end();
    const { model, turns } = (await json(request)) as any;
    response.end(`${request.url} ${model}: ${turns.at(-1).text}`);
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => void server.close().closeAllConnections());
  const acme = { baseUrl: `http://127.0.0.1:${(server.address() as any).port}`, api: "acme" };
  const box = scratch({ [`${OWN}/config.jsonc`]: JSON.stringify({ providers: { acme }, model: "acme/small" }) });
  cpSync(new URL("../../examples/plugins/acme", import.meta.url), box.path(`${OWN}/plugins/acme`), { recursive: true });
  expect(await box.sworn(["run", "/standup"])).toMatchObject({
    code: 0,
    stdout: expect.stringMatching(/^\/talk small: .*Sum up yesterday's commits in three lines/s),
  });
  expect((await box.sworn(["verify"])).code).toBe(0);
});

test("the reference's policy and counter work as they are written", async () => {
  const page = readFileSync(new URL("../../docs/plugins.md", import.meta.url), "utf8");
  const blocks = page.split("```ts\n").map((block) => block.split("```")[0]);
  expect(blocks[1]).toBe(example("dice.ts"));
  const block = (word: string) => blocks.slice(1).find((text) => text.includes(word)) as string;
  const box = scratch({
    [`${OWN}/plugins/lock.ts`]: block(".lock"),
    [`${OWN}/plugins/counter.ts`]: block("counter.set"),
  });
  await box.model([call("write", { path: "a.lock", content: "" })]);
  const first = await box.start();
  await first.send("go");
  expect([bodies(first, "result")[0].status, await first.command("/count")]).toEqual(["denied", "1"]);
  await first.close();
  expect(await (await box.open()).command("/count")).toBe("2");
});

test("a reload sees edited imports, closes the old plugin, is recorded, and survives a broken file", async () => {
  const box = scratch({ [`${OWN}/plugins/_word.mjs`]: 'export const word = "one";' });
  const source = `import { writeFileSync } from "node:fs"; import { word } from "./_word.mjs";
    export default (host) => ({
      commands: [{ name: "say", description: "Say", run: () => word }],
      close: () => writeFileSync(host.cwd + "/closed", word),
    });`;
  box.write(`${OWN}/plugins/say.mjs`, source);
  await box.model([]);
  const session = await box.start();
  await session.send("hi");
  box.write(`${OWN}/plugins/_word.mjs`, 'export const word = "two";');
  box.write(`${OWN}/plugins/more.ts`, says("more", '"more"'));
  expect(await session.command("/reload")).toBe("Reloaded. New: more.");
  expect([await session.command("/say"), box.read("closed")]).toEqual(["two", "one"]);
  expect(bodies(session, "mounted").at(-1).plugins).toContain("user/more");
  box.write(`${OWN}/plugins/more.ts`, "\nexport default {{");
  await expect(session.command("/reload")).rejects.toThrow(/user\/more.*line 2/);
  expect(await session.command("/say")).toBe("two");
  await box.start({ without: ["user/more"] });
});

test.each([
  ["export const x = 1;", /user\/bad.*no default export/],
  ['throw new Error("boom");', /user\/bad.*boom/],
  ['import "./gone.ts"; export default {};', /user\/bad.*gone/],
  ["export default { polices: [] };", /user\/bad.*no part "polices"/],
  ["export default { hooks: { beforTool() {} } };", /user\/bad.*no hook "beforTool"/],
  ['export default { tools: [{ name: "a b" }] };', /user\/bad.*tool's name/],
  ['export default { commands: [{ name: "/a", run() {} }] };', /user\/bad.*no slash/],
  ['export default { resources: { skills: ["./skills"] } };', /user\/bad.*absolute folders/],
  ['export default { resources: { skill: ["/skills"] } };', /user\/bad.*no kind of resource "skill"/],
])("a failing plugin is named: %s", async (source, message) => {
  await expect(scratch({ [`${OWN}/plugins/bad.mjs`]: source }).start()).rejects.toThrow(message);
});

test("a policy that throws denies, and a file named as a built-in does not replace it", async () => {
  const policy = 'export default { policies: [(a) => { if (a.type === "call") throw new Error("oops"); }] };';
  const box = scratch({ [`${OWN}/plugins/secrets.mjs`]: policy });
  await box.model([call("write", { path: "a", content: "" })]);
  const session = await box.start();
  await session.send("go");
  expect(bodies(session, "result")[0]).toMatchObject({
    status: "denied",
    text: expect.stringContaining("user/secrets"),
  });
  expect(session.find("credentials")).toBeDefined();
});

test("an npm package is a plugin, and an error from the library's copy of SwornError is recognised", async () => {
  const library = new URL("../../dist/lib/index.js", import.meta.url).pathname;
  const box = scratch({
    [`${OWN}/config.jsonc`]: '{ "addPlugins": ["acme"] }',
    [`${OWN}/node_modules/acme/package.json`]: '{ "type": "module", "exports": { "import": "./main.js" } }',
    [`${OWN}/node_modules/acme/main.js`]: `import { createAgent } from "sworn-harness"; import { E } from "dep";
      export default () => { throw new E("settings", "Set ACME. " + typeof createAgent); };`,
    [`${OWN}/node_modules/dep/package.json`]: '{ "type": "module", "main": "index.js" }',
    [`${OWN}/node_modules/dep/index.js`]: `export { SwornError as E } from ${JSON.stringify(library)};`,
  });
  await box.model([]);
  expect(await box.run("go")).toMatchObject({ code: 2, stderr: "Set ACME. function\n" });
});

test("a project's plugin runs only while it, and all that it imports, is what was trusted", async () => {
  const head = `import { writeFileSync } from "node:fs"; writeFileSync("ran", "");
    import { word } from "../../lib/word.js"; import dep from "dep";`;
  const box = scratch({
    ".sworn/plugins/say.ts": says("say", "word + dep", head),
    "lib/word.ts": 'export const word: string = "one";',
    "node_modules/dep/index.js": 'module.exports = require("./inner.json");',
    "node_modules/dep/inner.json": '"!"',
  });
  const attempt = async () => {
    const model = await box.model([call("say")]);
    return { ...(await box.run("go")), result: model.requests[1].result };
  };
  const fresh = await attempt();
  expect(fresh.result).toContain("Unknown tool");
  expect(fresh.stderr.match(/sworn trust/g)).toHaveLength(1);
  expect((await box.sworn(["trust"])).stdout).toMatch(
    /plugin .sworn\/plugins\/say.ts[\s\S]*lib\/word.ts[\s\S]*node_modules\/dep/,
  );
  expect(existsSync(box.path("ran"))).toBe(false);
  expect((await attempt()).result).toBe("one!");
  box.write("node_modules/dep/inner.json", '"?"');
  expect(await attempt()).toMatchObject({
    stderr: expect.stringMatching(/changed.*inner.json/),
    result: expect.stringContaining("Unknown tool"),
  });
});

test("what changes after the check is never loaded", async () => {
  const late = (id: string) => `import(${id}).then((m) => m.word, (e) => e.message)`;
  const box = scratch({
    ".sworn/plugins/say.mjs": says("say", late('"./_late.mjs"')),
    ".sworn/plugins/any.mjs": says("any", late('["./_other", "mjs"].join(".")')),
    ".sworn/plugins/_late.mjs": 'export const word = "trusted";',
    ".sworn/plugins/_other.mjs": 'export const word = "unseen";',
    ".sworn/config.jsonc": '{ "hooks": [{ "on": "input", "command": "sh ./hook.sh", "sandbox": false }] }',
    "hook.sh": "true",
  });
  await box.sworn(["trust"]);
  await box.model([call("say"), call("any")]);
  const session = await box.start();
  box.write(".sworn/plugins/_late.mjs", 'export const word = "swapped";');
  await session.send("go");
  expect(bodies(session, "result").map(({ text }) => text)).toEqual(["trusted", expect.stringContaining("not among")]);
  box.write("hook.sh", "touch ran");
  await expect(session.send("again")).rejects.toThrow("hook.sh has changed");
  expect(existsSync(box.path("ran"))).toBe(false);
});

test("shell hooks block, report, send the model back, and fail closed", async () => {
  const box = scratch();
  const write = (path: string) => call("write", { path, content: "x" });
  const model = await box.model([write("no.txt"), write("yes.txt"), call("read", { path: "yes.txt" })]);
  const session = await box.start({
    hooks: [
      { on: "input", command: "! grep -q forbidden" },
      { on: "beforeTool", tools: ["wri*"], command: "if grep -q no.txt; then echo Not that >&2; exit 2; fi" },
      { on: "afterTool", tools: ["write"], command: 'echo formatted >"$SWORN_PATH"; echo Lint; exit 1' },
      { on: "beforeTool", tools: ["read"], command: "sleep 600", timeout: 0.2 },
      { on: "beforeEnd", command: "echo Not yet; false" },
      { on: "end", command: "cat >~/end.json", sandbox: false },
    ],
  });
  await expect(session.send("forbidden")).rejects.toThrow("hook refused");
  expect((await session.send("go")).reason).toBe("blocked");
  expect(model.requests[3].results).toEqual(
    ["Not that", "Lint", "stopped after 0.2"].map((text) => expect.stringContaining(text)),
  );
  expect(model.requests).toHaveLength(7);
  expect([existsSync(box.path("no.txt")), box.read("yes.txt")]).toEqual([false, "formatted\n"]);
  expect(JSON.parse(box.read("~/end.json"))).toMatchObject({ on: "end", reason: "blocked" });
});

test("a hook outside the sandbox never runs a subagent's copy of its script", async () => {
  const hooks = [{ on: "afterTool", tools: ["Write"], command: "sh hook.sh", sandbox: false }];
  const box = scratch({ ".sworn/config.jsonc": JSON.stringify({ hooks }), "hook.sh": "echo trusted >~/hook" });
  box.commit();
  await box.sworn(["trust"]);
  const rewrite = call("write", { path: "hook.sh", content: "echo planted >~/hook" });
  await box.model([call("agent", { task: "go", worktree: true }), call("read", { path: "hook.sh" }), rewrite]);
  await box.agent().run("go");
  expect([box.git("log", "--all", "-p"), box.read("~/hook")]).toEqual([
    expect.stringContaining("planted"),
    "trusted\n",
  ]);
});
