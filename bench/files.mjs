// Times the file tools, masking and start-up with skills, each beside plain Node doing the least of that job.
// Build first: npm run build && node bench/files.mjs
import { execFileSync } from "node:child_process";
import { mkdirSync, mkdtempSync, readFileSync, realpathSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { rgPath } from "@vscode/ripgrep";
import { createAgent } from "../dist/lib/index.js";

const root = realpathSync(mkdtempSync(join(tmpdir(), "sworn-bench-")));
const cwd = join(root, "project");
const put = (name, text) => {
  mkdirSync(dirname(join(cwd, name)), { recursive: true });
  writeFileSync(join(cwd, name), text);
};
const source = (bytes) =>
  Array.from({ length: bytes / 40 }, (_, n) => `\tconst value${n} = compute(${n}, "x");\n`.padStart(40)).join("");

async function median(times, job) {
  const taken = [];
  for (let n = 0; n < times; n++) {
    const began = performance.now();
    await job(n);
    taken.push(performance.now() - began);
  }
  return taken.sort((a, b) => a - b)[times >> 1];
}

const rows = {};
async function row(name, times, job, floor) {
  const [ms, least] = [await median(times, job), await median(times, floor)];
  rows[name] = { ms: +ms.toFixed(3), "plain ms": +least.toFixed(3), ratio: +(ms / least).toFixed(1) };
}

try {
  put("README", "");
  const env = { PATH: process.env.PATH, HOME: join(root, "home"), A_TOKEN: "a-value-to-look-for-0123" };
  const agent = createAgent({ cwd, env, baseUrl: "http://127.0.0.1:1", model: "unused" });
  const session = await agent.start();
  const context = { lane: session.main, workspace: session.main.workspace, signal: new AbortController().signal };
  const run = async (name, args) => {
    const entry = session.tools.find((tool) => tool.name === name);
    return ((await entry.load?.(name)) ?? entry).run(args, context);
  };

  for (const [size, bytes, times] of [
    ["2 KB", 2000, 2000],
    ["500 KB", 500_000, 50],
    ["5 MB", 5_000_000, 9],
  ]) {
    const text = source(bytes);
    const file = join(cwd, "a.ts");
    put("a.ts", text);
    const read = () => readFileSync(file, "utf8");
    await row(`read ${size}`, times, () => run("read", { path: "a.ts" }), read);
    const { mask } = session.find("masker");
    await row(`mask ${size}`, times, () => mask(text), read);
    const change = (old) => () => {
      put("a.ts", text);
      return run("edit", { path: "a.ts", old, new: "let x =" });
    };
    const plain = () => {
      put("a.ts", text);
      writeFileSync(file, read().replace("const value7 =", "let x ="));
    };
    const grep = () => run("grep", { pattern: "value7 ", path: "a.ts" });
    await row(`grep ${size}`, Math.min(times, 20), grep, () => execFileSync(rgPath, ["value7 ", file]));
    await row(`edit ${size}`, Math.min(times, 100), change("const value7 ="), plain);
    await row(`loose edit ${size}`, Math.min(times, 100), change("value7 = compute(7, “x”);"), plain);
  }

  for (let n = 0; n < 20_000; n++) put(`src/${n % 200}/${n}.ts`, `export const name${n} = 1;\n`);
  const rg = (...args) => execFileSync(rgPath, [...args, "."], { cwd });
  await row(
    "grep 20,000 files",
    7,
    () => run("grep", { pattern: "name777 " }),
    () => rg("name777 "),
  );
  await row(
    "glob 20,000 files",
    7,
    () => run("glob", { pattern: "**/77*.ts" }),
    () => rg("--files"),
  );
  await session.close();

  const start = async () => (await agent.start()).close();
  rows["start, no skills"] = { ms: +(await median(15, start)).toFixed(3) };
  for (const count of [200, 2000]) {
    const files = Array.from({ length: count }, (_, n) => `.agents/skills/s${n}/SKILL.md`);
    for (const name of files) put(name, `---\ndescription: Does one job\n---\n${source(4000)}`);
    await row(`start, ${count} skills`, 7, start, () => files.map((name) => readFileSync(join(cwd, name), "utf8")));
  }
  console.table(rows);
} finally {
  rmSync(root, { recursive: true, force: true });
}
