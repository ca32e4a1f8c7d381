import { mkdirSync, readdirSync, readlinkSync, writeFileSync } from "node:fs";
import { dirname } from "node:path";
import { expect, test } from "vitest";
import { eventually, expectVerified, results } from "../../reach/support.ts";
import { bash, call, scratch } from "../../support/index.ts";
import { sshd } from "./sshd.ts";

const PATH = `${process.env.SWORN_TEST_SERVERS}/bin:${dirname(process.execPath)}:/usr/bin:/bin`;

const PROJECTS = {
  ts: {
    "tsconfig.json": '{"compilerOptions": {"strict": true}}',
    "lib.ts": "export function double(n: number): number {\n  return n * 2;\n}\n",
    "main.ts": '\ufeffimport { double } from "./lib";\r\n\r\n/* é😀 */ double(1);\r\n',
    // Were the project's own compiler run, nothing would be answered.
    "node_modules/typescript/package.json": '{"version": "5.9.0"}',
    "node_modules/typescript/lib/tsserver.js": "process.exit(1)",
  },
  py: {
    "lib.py": "def double(n: int) -> int:\n    return n * 2\n",
    "main.py": 'from lib import double\r\nimport extra\r\n"é😀"; double(1)\r\n',
    ".venv/lib/python3.11/site-packages/extra.py": "",
  },
};

function processesIn(folder: string) {
  return readdirSync("/proc").filter((pid) => {
    try {
      return readlinkSync(`/proc/${pid}/cwd`).startsWith(folder);
    } catch {
      return false;
    }
  });
}

test.each(["ts", "py"])(
  "the real server for %s follows edits and commands, and answers each question",
  async (kind) => {
    const box = scratch(PROJECTS[kind]);
    box.env.PATH = PATH;
    const session = await box.start();
    const [main, lib] = [`main.${kind}`, `lib.${kind}`];
    const use = async (tool: string, args) => (await session.main.call(tool, args)).text;
    const ask = (action: string, more = {}) => use("lsp", { action, path: main, ...more });
    expect(await ask("diagnostics")).not.toContain("error");
    // An edit waits only briefly for its check, which a loaded machine can miss.
    const breakIt = () => use("edit", { path: main, old: "(1)", new: '("x")' });
    let edited = await breakIt();
    while (edited.includes("not checked it yet")) {
      await use("edit", { path: main, old: '("x")', new: "(1)" });
      await ask("diagnostics");
      edited = await breakIt();
    }
    expect(edited).toMatch(/errors in this file:\n3:\d+ error: Argument/);
    expect(await ask("definition", { name: "double", line: 3 })).toMatch(new RegExp(`^${lib}:1: .*double\\(n`));
    expect(await ask("hover", { name: "double", line: 3 })).toMatch(/double\(n: (number|int)\)/);
    expect(await ask("symbols", { name: "doubl" })).toContain(`${lib}:1: function double`);
    await use("bash", { command: `sed -i 's/n: number/n: string/; s/n: int/n: str/' ${lib}` });
    await eventually(async () => expect(await ask("diagnostics")).not.toContain("error"));
    expect(await ask("references", { path: lib, name: "double" })).toContain(`${main}:3:`);
    expect(await ask("symbols", { path: lib })).toBe("1 function double");
    await use("bash", { command: `rm ${lib}` });
    await eventually(async () => expect(await ask("diagnostics")).toMatch(/^1:\d+ error/));
    await session.close();
    await eventually(() => expect(processesIn(box.root)).toEqual([]));
  },
);

test.each(["here", "over SSH"])("through run, %s, a server answers and does not outlive kill -9", async (where) => {
  const box = scratch();
  box.env.PATH = PATH;
  const workspace = where === "here" ? undefined : (await sshd(box, PATH)).workspace;
  const root = workspace?.root ?? box.cwd;
  box.write("~/.config/sworn/config.jsonc", JSON.stringify({ workspace }));
  mkdirSync(`${root}/src`);
  writeFileSync(`${root}/src/a.ts`, "export const n: number = 'x';\n");
  await box.model([call("lsp", { action: "diagnostics", path: "src/a.ts" }), bash("touch asked; sleep 600"), "Done"]);
  const running = box.run("Go");
  await eventually(() => expect(readdirSync(root)).toContain("asked"));
  running.child.kill("SIGKILL");
  await running;
  await eventually(() => expect(processesIn(root)).toEqual([]));
  expect((await box.run("--continue")).code).toBe(0);
  await expectVerified(box);
  expect(results(await box.open())[0].text).toMatch(/^1:14 error: Type 'string'/);
});
