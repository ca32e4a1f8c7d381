// What snapshots add to a turn, beside `git status` in the same folder. Build first. Usage: node bench/undo.mjs [FILES...]
import { execFileSync } from "node:child_process";
import { mkdirSync, mkdtempSync, realpathSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { createAgent } from "sworn-harness";
import { scriptedModel } from "sworn-harness/testing";

const RUNS = 7;
const median = (values) => values.toSorted((a, b) => a - b)[values.length >> 1];

async function timed(job) {
  const began = performance.now();
  await job();
  return performance.now() - began;
}

async function measure(files, root) {
  const cwd = join(root, "project");
  for (let n = 0; n < files; n++) {
    const folder = join(cwd, `package${Math.floor(n / 1000)}`, `part${Math.floor(n / 20)}`);
    mkdirSync(folder, { recursive: true });
    writeFileSync(join(folder, `file${n}.js`), `export const value = ${n};\n`.repeat(1 + (n % 150)));
  }
  writeFileSync(join(cwd, ".gitignore"), "dist/\n*.log\n.env*\ncoverage\n");
  const git = (...args) =>
    execFileSync("git", ["-c", "user.name=B", "-c", "user.email=b@example.com", "-c", "gc.auto=0", ...args], { cwd });
  for (const args of [
    ["init", "-q"],
    ["add", "-A"],
    ["commit", "-qm", "Files"],
  ])
    git(...args);
  await sleep(2500); // Files of the last two seconds are always looked at twice.

  const write = (n) => ({ calls: [{ name: "write", args: { path: "note.txt", content: `${n}` } }] });
  const model = await scriptedModel(({ n }) => (n % 2 ? "done" : write(n)));
  const env = { PATH: process.env.PATH, HOME: join(root, "home") };
  const start = (without) => createAgent({ cwd, env, baseUrl: model.url, model: "scripted", without }).start();
  const [plain, session] = [await start(["changes"]), await start([])];
  await plain.send("go");
  const first = await timed(() => session.send("go"));
  const times = { status: [], plain: [], later: [], fresh: [] };
  for (let run = 0; run < RUNS; run++) {
    times.status.push(await timed(() => git("status", "--porcelain")));
    times.plain.push(await timed(() => plain.send("go")));
    times.later.push(await timed(() => session.send("go")));
    const other = await start([]);
    times.fresh.push(await timed(() => other.send("go")));
    await other.close();
  }
  await Promise.all([plain.close(), session.close(), model.close()]);
  const [status, base] = [median(times.status), median(times.plain)];
  // A turn has two snapshots: one before its first change, and one at its end.
  const each = (turns) => (median(turns) - base) / 2;
  return {
    files,
    "git status, ms": Math.round(status),
    "first turn adds, ms": Math.round(first - base),
    "later snapshot, ms": Math.round(each(times.later)),
    "× git status": Number((each(times.later) / status).toFixed(2)),
    "in a new session, ms": Math.round(each(times.fresh)),
  };
}

const rows = [];
for (const files of process.argv.length > 2 ? process.argv.slice(2).map(Number) : [1_000, 50_000]) {
  const root = realpathSync(mkdtempSync(join(tmpdir(), "sworn-bench-")));
  rows.push(await measure(files, root).finally(() => rmSync(root, { recursive: true, force: true })));
}
console.table(rows);
