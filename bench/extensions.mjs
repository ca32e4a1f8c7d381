// Times a whole one-step run with settings, plugins and servers, each as a ratio to a run with none.
// Build first: npm run build && node bench/extensions.mjs
import { execFile } from "node:child_process";
import { mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { fileURLToPath } from "node:url";
import { promisify } from "node:util";
import { scriptedModel } from "../dist/lib/testing.js";

const here = (path) => fileURLToPath(new URL(path, import.meta.url));
const dice = readFileSync(here("../examples/plugins/dice.ts"), "utf8");
const server = { command: process.execPath, args: [here("../test/extensions/server.mjs"), "many"] };
const many = (count, entry) => Object.fromEntries(Array.from({ length: count }, (_, n) => entry(n)));
const servers = (count) => JSON.stringify({ mcpServers: many(count, (n) => [`s${n}`, server]) });
const cases = {
  nothing: {},
  "config.jsonc": { ".config/sworn/config.jsonc": '{ "maxSteps": 50 }' },
  "20 MCP servers, unused": { ".config/sworn/mcp.json": servers(20) },
  "1 MCP server of 500 tools, called": { ".config/sworn/mcp.json": servers(1) },
  "1 plugin": { ".config/sworn/plugins/dice.ts": dice },
  "30 trusted plugins": many(30, (n) => [`work/.sworn/plugins/p${n}.ts`, dice.replace('"roll"', `"roll${n}"`)]),
};

const model = await scriptedModel(({ body, result }) =>
  result === undefined && body.messages.at(-1).content.endsWith("called")
    ? { calls: [{ name: "mcp__s0__job_499" }] }
    : "done",
);
const root = mkdtempSync(join(tmpdir(), "sworn-bench-"));
const runs = Object.entries(cases).map(([name, files], at) => {
  const HOME = join(root, String(at));
  for (const [path, text] of Object.entries({ ...files, "work/a": "" })) {
    mkdirSync(dirname(join(HOME, path)), { recursive: true });
    writeFileSync(join(HOME, path), text);
  }
  const sworn = (...args) => {
    const options = { cwd: join(HOME, "work"), env: { HOME, PATH: process.env.PATH } };
    const done = promisify(execFile)(process.execPath, [here("../dist/sworn.cjs"), ...args], options);
    done.child.stdin.end();
    return done;
  };
  return { name, sworn, times: [] };
});
for (const { sworn } of runs) await sworn("trust");
for (let round = 0; round < 15; round++) {
  for (const { name, sworn, times } of runs) {
    const began = performance.now();
    await sworn("run", "--base-url", model.url, "--model", "scripted", name);
    times.push(performance.now() - began);
  }
}
const median = (times) => times.toSorted((a, b) => a - b)[times.length >> 1];
const row = ({ name, times }) => [
  name,
  {
    "first ms": Math.round(times[0]),
    "median ms": +median(times).toFixed(1),
    ratio: +(median(times) / median(runs[0].times)).toFixed(2),
  },
];
console.table(Object.fromEntries(runs.map(row)));
await model.close();
rmSync(root, { recursive: true });
