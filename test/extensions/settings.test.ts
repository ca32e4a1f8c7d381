import { existsSync, readFileSync, symlinkSync } from "node:fs";
import { Validator } from "@cfworker/json-schema";
import { expect, test } from "vitest";
import { settingsSchema } from "../../src/settings/schema.ts";
import { bash, bodies, call, scratch } from "../support/index.ts";

const [USER, PROJECT] = ["~/.config/sworn/config.jsonc", ".sworn/config.jsonc"];
const configured = (user: object, project: object = {}, files = {}) =>
  scratch({ [USER]: JSON.stringify(user), [PROJECT]: JSON.stringify(project), ...files });

async function opened(box: ReturnType<typeof scratch>, options = {}) {
  const session = await box.start(options);
  const notices: string[] = [];
  session.watch((update) => update.type === "notice" && notices.push(update.text));
  return { settings: session.settings, notices, session };
}

test("an untrusted project only tightens, and one notice names the rest", async () => {
  const loose = { baseUrl: "http://127.0.0.1:1", allowNetwork: true, addDirs: ["/"], check: "touch ran", maxSteps: 99 };
  const box = configured(
    { budget: 5, maxSteps: 9, permissions: { deny: ["bash(rm *)"] } },
    { ...loose, budget: "1", sandbox: "read-only", permissions: { deny: ["read(.env)"], allow: ["bash"] } },
  );
  const { settings, notices } = await opened(box);
  expect(settings).toEqual({
    budget: "1",
    maxSteps: 9,
    sandbox: "read-only",
    permissions: { deny: ["bash(rm *)", "read(.env)"] },
  });
  expect(notices).toHaveLength(1);
  for (const name of [...Object.keys(loose), "permissions.allow", "sworn trust"]) expect(notices[0]).toContain(name);
});

test("an untrusted project adds labels and ages, and opens no sink", async () => {
  const box = configured(
    { labels: { paths: { hr: ["private"] } }, maxAge: { prices: "1d" } },
    { labels: { paths: { hr: [], pay: ["pay"] }, sinks: { "*": ["private"] } }, maxAge: { prices: "9d", news: "1h" } },
  );
  const { settings, notices } = await opened(box);
  expect(settings).toEqual({
    labels: { paths: { hr: ["private"], pay: ["pay"] } },
    maxAge: { prices: "1d", news: "1h" },
  });
  expect(notices).toEqual([expect.stringMatching(/labels.sinks.*maxAge.prices/)]);
});

test("an untrusted budget is a ceiling, and never raises a resumed session's", async () => {
  const box = configured({}, { budget: 100 });
  await box.model([]);
  const fresh = await opened(box);
  expect([fresh.session.state.ledger.ceiling, fresh.notices]).toEqual([100n * 10n ** 12n, []]);
  const first = await box.start({ budget: 1, price: "1,1" });
  await first.send("hi");
  await first.close();
  expect((await box.open({ price: "1,1" }, first.id)).state.ledger.ceiling).toBe(10n ** 12n);
});

test("a trusted project adds to the user's rules, from any folder in it, until it changes", async () => {
  const box = configured(
    { maxSteps: 9, addDirs: ["notes"], permissions: { deny: ["bash(rm *)"] } },
    { maxSteps: 99, addDirs: ["../out"], permissions: { deny: ["read(keys)"] } },
    { "sub/a": "" },
  );
  box.commit();
  await box.sworn(["trust"]);
  expect(box.git("status", "--short")).toBe("");
  expect((await opened(box, { cwd: box.path("sub") })).settings).toEqual({
    maxSteps: 99,
    addDirs: [box.path("~/.config/sworn/notes"), `${box.root}/out`],
    permissions: { deny: ["bash(rm *)", `read(${box.path("keys")})`] },
  });
  box.write(".mcp.json", "{}");
  const { settings, notices } = await opened(box);
  expect([settings.maxSteps, notices]).toEqual([9, [expect.stringContaining("has changed")]]);
  await expect(box.start({ without: ["permissions"] })).rejects.toThrow("deny rules");
  await box.sworn(["trust"]);
  await box.sworn(["trust", "--revoke"]);
  expect((await opened(box)).settings.maxSteps).toBe(9);
});

test("a command or a place is replaced whole, and a copy of an agent keeps its rules", async () => {
  const server = (...command: string[]) => ({ own: { command, languages: { ".x": "x" } } });
  const box = configured({ languageServers: server("a", "--stdio"), workspace: { type: "memory", root: "/old" } });
  const wanted = { languageServers: server("b", "--stdio"), workspace: { type: "memory" as const } };
  const agent = box.agent({ ...wanted, permissions: { deny: ["bash"] } });
  const session = await agent.with({ permissions: { allow: ["read"] } }).start();
  await session.close();
  expect(session.settings).toEqual({ ...wanted, permissions: { deny: ["bash"], allow: ["read"] } });
  await expect(agent.with({ sandbx: "read-only" } as any).start()).rejects.toThrow("sandbx");
});

test("a remembered file is read again when it changes, and a wrong one is named", async () => {
  const box = scratch({ [USER]: '\ufeff{\r\n // Mine\r\n "maxSteps": 3,\r\n}' });
  for (const _ of [1, 2]) expect((await opened(box)).settings.maxSteps).toBe(3);
  box.write(USER, '{ "maxStep": 3 }');
  await expect(box.start()).rejects.toThrow(/config.jsonc.*maxStep/);
  box.write(USER, '{ "profiles": { "a": { "maxSteps": "3" } } }');
  await expect(box.start()).rejects.toThrow("profiles.a.maxSteps");
  box.write(USER, "");
  box.write("~/.config/sworn/mcp.json", "{ nope");
  expect((await opened(box)).notices).toEqual([expect.stringContaining("mcp.json, line 1")]);
  box.write(".sworn/keep", "");
  symlinkSync(box.home, box.path(PROJECT));
  await expect(box.start()).rejects.toThrow("not a file");
});

test("minimal has four tools and a short prompt", async () => {
  const box = scratch();
  const model = await box.model([]);
  await box.agent({ profile: "minimal" }).run("hi");
  const [{ tools, body }] = model.requests;
  expect(tools.toSorted()).toEqual(["bash", "edit", "read", "write"]);
  expect(body.messages[0].content.length).toBeLessThan(300 * 4);
});

test("readonly holds against the user's file, for tools and commands", async () => {
  const box = configured({ sandbox: "danger-full-access" });
  await box.model([call("write", { path: "a", content: "" }), bash("touch b")]);
  const session = await box.start({ profile: "readonly" });
  await session.send("go");
  expect(bodies(session, "result").map(({ status }) => status)).toEqual(["denied", "error"]);
  expect(["a", "b"].some((name) => existsSync(box.path(name)))).toBe(false);
});

test("profiles extend each other", async () => {
  const profiles = { night: { extends: "ci", budget: 2 }, readonly: {}, a: { extends: "b" }, b: { extends: "a" } };
  const box = configured({ profiles });
  const { settings, session } = await opened(box, { profile: "night" });
  expect(settings).toMatchObject({ budget: 2, maxSteps: 200 });
  expect(session.tools.map(({ name }) => name)).not.toContain("ask");
  await expect(box.start({ profile: "readonly" })).rejects.toThrow("built in");
  await expect(box.start({ profile: "a" })).rejects.toThrow("circle: a, b, a");
  await expect(box.start({ profile: "toString" })).rejects.toThrow(/no profile toString.*minimal.*night/);
});

test("--dump-config shows origins, hides secrets and runs nothing", async () => {
  const mcpServers = {
    a: { command: "a", args: ["--token", "hush1", "--api-key=hush2"], env: { X: "hush3" } },
    b: { url: "https://example.com/?key=hush4", headers: { Authorization: "hush5" } },
  };
  const box = configured(
    { model: "mine", postgres: "postgres://me:hush6@127.0.0.1/db", maxSteps: 3, mcpServers },
    { permissions: { deny: ["bash"] } },
    { "~/.config/sworn/plugins/a.mjs": "process.exit(9)" },
  );
  const { code, stdout } = await box.sworn(["run", "--dump-config", "--model", "other", "--profile", "ci"]);
  expect(code).toBe(0);
  expect(stdout).toContain('model = "other"  # flags');
  expect(stdout).toContain("maxSteps = 200  # profile ci");
  expect(stdout).toContain(`permissions.deny = "bash"  # ${box.path(PROJECT)}`);
  expect(stdout).toContain("mcpServers.a");
  expect(stdout).not.toMatch(/hush\d|"mine"/);
});

test("every setting is listed, and the editors' schema agrees with the check", async () => {
  const { stdout } = await scratch().sworn(["config", "--list"]);
  for (const name of Object.keys(settingsSchema.shape)) expect(stdout).toContain(`\n${name} `);
  const schema = JSON.parse(readFileSync(new URL("../../dist/assets/settings.schema.json", import.meta.url), "utf8"));
  const values = [{ profiles: { a: { extends: "ci", budget: 1 } } }, { maxStep: 1 }, { profiles: { a: { plan: 1 } } }];
  expect(values.map((value) => new Validator(schema, "7").validate(value).valid)).toEqual([true, false, false]);
});

test("from a folder below, a project's scripts, labels, ages and profiles still mean its own files", async () => {
  const project = {
    hooks: [{ on: "open", command: 'sh "$SWORN_PROJECT/hook.sh"', sandbox: false }],
    labels: { paths: { "data/hr": ["private"] } },
    maxAge: { "data/prices": "1d", "*.csv": "1h" },
    profiles: { strict: { permissions: { deny: ["read(data/keys)"] } } },
    mcpServers: { s: { command: "node", args: ["server.js"], cwd: `\${workspaceFolder}/tools` } },
  };
  const box = scratch({
    [`app/${PROJECT}`]: JSON.stringify(project),
    "app/hook.sh": "echo trusted >~/hook",
    "app/data/hook.sh": "echo planted >~/hook",
    "app/data/hr": "salaries",
    "app/tools/server.js": "",
  });
  box.commit();
  const { stdout } = await box.sworn(["trust", "-C", "app/data"]);
  expect(stdout.match(/script .*/g)).toEqual(["script hook.sh", "script tools/server.js"]);
  await box.model([call("read", { path: "hr" })]);
  const session = await box.start({ cwd: box.path("app/data"), profile: "strict", without: ["mcp"] });
  await session.send("go");
  expect([box.read("~/hook"), bodies(session, "result")[0].status]).toEqual(["trusted\n", "denied"]);
  expect(session.settings).toMatchObject({
    maxAge: { "../data/prices": "1d", "*.csv": "1h" },
    permissions: { deny: [`read(${box.path("app/data/keys")})`] },
    mcpServers: { s: { cwd: box.path("app/tools") } },
  });
});
