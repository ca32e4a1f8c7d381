import { execFile } from "node:child_process";
import { cpSync, mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { promisify } from "node:util";
import { afterAll, beforeAll, expect, test } from "vitest";
import { bash, call, scratch } from "../../support/index.ts";

const MINUTES = 60_000;
const root = mkdtempSync(join(tmpdir(), "sworn-package-"));
const [app, library] = [join(root, "app"), join(root, "library")];
const run = async (cwd: string, [program, ...args]: string[], env?: any) => {
  const running = promisify(execFile)(program, args, { cwd, env });
  running.child.stdin?.end();
  return (await running).stdout;
};

async function install(folder: string, ...packages: string[]) {
  mkdirSync(folder);
  writeFileSync(join(folder, "package.json"), '{ "type": "module" }');
  await run(folder, ["npm", "install", ...packages]);
}

beforeAll(async () => {
  const tarball = (await run(".", ["npm", "pack", "--silent", "--pack-destination", root])).trim().split("\n").at(-1)!;
  await install(app, join(root, tarball));
  await install(library, "minimist@1.2.8", "tape@5");
}, 10 * MINUTES);
afterAll(() => rmSync(root, { recursive: true, force: true }));

test("the installed package is at most 50 MB", async () => {
  const bytes = Number.parseInt(await run(app, ["du", "-sb", "node_modules"]), 10);
  console.log(`Installed size: ${(bytes / 1e6).toFixed(1)} MB`);
  expect(bytes).toBeLessThan(50e6);
});

test.each(["chat", "responses", "messages"])(
  "over %s, it mends a bug in minimist, and the record verifies",
  async (api) => {
    const box = scratch({ ".gitignore": "node_modules\n" });
    cpSync(join(library, "node_modules/minimist"), box.cwd, { recursive: true });
    cpSync(join(library, "node_modules"), box.path("node_modules"), { recursive: true, verbatimSymlinks: true });
    const sound = box.read("index.js");
    const [right, wrong] = ["setArg(key, false, arg);", "setArg(key, true, arg);"];
    box.write("index.js", sound.replace(right, `${wrong} // negation`));
    box.commit();
    const tests = "npx tape 'test/*.js'";
    const model = await box.model([
      bash(tests),
      call("read", { path: "index.js" }),
      call("edit", { path: "index.js", old: `${wrong} // negation`, new: right }),
      bash(tests),
      "--no-x set x to true.",
    ]);
    const sworn = (...args: string[]) => run(box.cwd, [join(app, "node_modules/.bin/sworn"), ...args], box.env);
    const route = ["--base-url", model.url, "--model", "scripted", "--api", api];
    expect(await sworn("run", "Fix the failing tests.", "--check", tests, ...route)).toBe("--no-x set x to true.\n");
    expect([model.requests[1].result, model.requests[4].result]).toEqual([
      expect.stringMatching(/# fail +[1-9]/),
      expect.stringContaining("# ok"),
    ]);
    expect(box.read("index.js")).toBe(sound);
    expect(await sworn("verify", "--require", "integrity")).toContain("5 of 5 requests rebuilt");
  },
);

test("a typed program on the SDK compiles and runs", async () => {
  const box = scratch();
  const model = await box.model([call("add", { a: 2, b: 3 }), ({ result }) => `It is ${result}.`]);
  const program = `import { createAgent, tool, z } from "sworn-harness";
    const add = tool({ name: "add", description: "Adds.", input: z.object({ a: z.number(), b: z.number() }), run: ({ a, b }) => (a + b).toFixed() });
    // @ts-expect-error the arguments are typed
    tool({ name: "bad", description: "", input: z.object({ a: z.number() }), run: ({ a }) => a.toUpperCase() });
    console.log((await createAgent({ baseUrl: "${model.url}", model: "scripted", tools: [add] }).run("2+3?")).text);`;
  writeFileSync(join(app, "main.ts"), program);
  await run(app, [resolve("node_modules/.bin/tsc"), "main.ts", "--strict", "--module", "nodenext", "--types", "node"]);
  expect(await run(box.cwd, [process.execPath, join(app, "main.js")], box.env)).toBe("It is 5.\n");
});

test("installed from a git URL, it runs the demo", { timeout: 15 * MINUTES }, async () => {
  const [clone, folder] = [join(root, "clone"), join(root, "from-git")];
  await run(".", ["git", "clone", "-q", ".", clone]);
  await install(folder, `git+file://${clone}`);
  const box = scratch();
  expect(await run(box.cwd, [join(folder, "node_modules/.bin/sworn"), "demo"], box.env)).toContain(
    "edited copy was refused",
  );
});
