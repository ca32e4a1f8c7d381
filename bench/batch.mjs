// What a batch costs: 500 live sessions' memory, and its time beside one pi process for each task. Linux only. Build first.
//
//     node bench/batch.mjs [--pi PATH-TO-PI] [--live 500] [--tasks 48] [--concurrency 8]
//
// With --temporal HOST:PORT --postgres URL, it gives a worker's CPU time for a task on those servers instead.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { fileURLToPath } from "node:url";
import { parseArgs } from "node:util";
import { scriptedModel } from "sworn-harness/testing";

const options = Object.fromEntries(
  ["pi", "live", "tasks", "concurrency", "temporal", "postgres"].map((name) => [name, { type: "string" }]),
);
const { pi, live = "500", tasks = "48", concurrency = "8", temporal, postgres } = parseArgs({ options }).values;
const SWORN = fileURLToPath(new URL("../dist/sworn.cjs", import.meta.url));
const STEPS = [
  { name: "read", args: { path: "source.js" } },
  { name: "write", args: { path: "made.js", content: "export const made = true;\n" } },
  { name: "bash", args: { command: "cp made.js copy.js" } },
];
const root = mkdtempSync(join(tmpdir(), "sworn-bench-"));
let beforeAnswer = () => {};
const model = await scriptedModel(async ({ results }) => {
  if (results.length < STEPS.length) return { calls: [STEPS[results.length]] };
  await beforeAnswer();
  return "done";
});

function projects(name, count) {
  return Array.from({ length: Number(count) }, (_, n) => {
    const cwd = join(root, name, `${n}`);
    mkdirSync(cwd, { recursive: true });
    writeFileSync(join(cwd, "source.js"), `export const value = ${n};\n`.repeat(200));
    return cwd;
  });
}

function start(args, cwd) {
  const env = { PATH: process.env.PATH, HOME: join(root, "home"), PI_OFFLINE: "1" };
  const child = spawn(process.execPath, args, { cwd, env, stdio: "ignore" });
  const ended = once(child, "exit").then(
    ([code]) => code === 0 || Promise.reject(new Error(`${args[0]} gave ${code}`)),
  );
  return { pid: child.pid, ended };
}

function sworn(folders, width, ...more) {
  const file = `${folders[0]}.jsonl`;
  writeFileSync(file, folders.map((cwd, id) => `${JSON.stringify({ id, prompt: "go", cwd })}\n`).join(""));
  return start(
    [SWORN, "batch", file, "--concurrency", width, "--base-url", model.url, "--model", "scripted", ...more],
    root,
  );
}

async function separately(folders, width) {
  const queue = folders.values();
  const lane = async () => {
    for (const cwd of queue) await start([pi, "--provider", "bench", "--model", "bench", "-p", "go"], cwd).ended;
  };
  await Promise.all(Array.from({ length: Number(width) }, lane));
}

/** The CPU time of a process, and that of its children that have ended, in milliseconds. */
function cpuOf(pid) {
  const ticks = readFileSync(`/proc/${pid}/stat`, "utf8").split(") ")[1].split(" ").map(Number);
  return { own: (ticks[11] + ticks[12]) * 10, children: (ticks[13] + ticks[14]) * 10 };
}
const childCpu = () => cpuOf("self").children;

async function timed(name, run) {
  await run(projects(`${name}-warm`, 1), "1");
  const folders = projects(name, tasks);
  const [began, cpu] = [performance.now(), childCpu()];
  await run(folders, concurrency);
  const seconds = (performance.now() - began) / 1000;
  for (const cwd of folders) readFileSync(join(cwd, "copy.js")); // throws unless the task was done
  console.log(
    `${name}: ${tasks} tasks in ${seconds.toFixed(1)} s, ${Math.round((childCpu() - cpu) / tasks)} ms of CPU each`,
  );
  return seconds;
}

const megabytes = (pid, file, field) =>
  Number(new RegExp(`^${field}:\\s+(\\d+)`, "m").exec(readFileSync(`/proc/${pid}/${file}`, "utf8"))?.[1] ?? 0) / 1024;
const descendants = (pid) =>
  (readFileSync(`/proc/${pid}/task/${pid}/children`, "utf8").match(/\d+/g) ?? []).flatMap((child) => [
    child,
    ...descendants(child),
  ]);

/** Every session has run its command and waits for its last reply. */
async function memory() {
  const waiting = [];
  const full = new Promise((resolve) => {
    beforeAnswer = () => new Promise((answer) => waiting.push(answer) === Number(live) && resolve());
  });
  const { pid, ended } = sworn(projects("live", live), live);
  await Promise.race([full, ended]);
  await sleep(1000);
  const helpers = descendants(pid);
  const theirs = helpers.reduce((sum, child) => sum + megabytes(child, "smaps_rollup", "Pss"), 0);
  const own = megabytes(pid, "status", "VmHWM");
  console.log(
    `${live} live sessions: at most ${Math.round(own)} MB, and ${Math.round(theirs)} MB in ${helpers.length} sandbox processes`,
  );
  beforeAnswer = () => {};
  for (const answer of waiting) answer();
  await ended;
}

async function fleet() {
  const flags = ["--temporal", temporal, "--postgres", postgres, "--queue", `bench-${process.pid}`];
  const { pid, ended } = start([SWORN, "worker", "--concurrency", concurrency, ...flags], root);
  try {
    await sworn(projects("warm", 1), "1", ...flags).ended;
    const before = cpuOf(pid);
    await sworn(projects("fleet", tasks), "1", ...flags).ended;
    const { own, children } = cpuOf(pid);
    const each = Math.round((own + children - before.own - before.children) / tasks);
    console.log(`worker: ${each} ms of CPU a task, and at most ${Math.round(megabytes(pid, "status", "VmHWM"))} MB`);
  } finally {
    process.kill(pid);
    await ended;
  }
}

try {
  if (temporal) await fleet();
  else if (Number(tasks)) {
    const ours = await timed("sworn", (folders, width) => sworn(folders, width).ended);
    const bench = { baseUrl: model.url, api: "openai-completions", apiKey: "none", models: [{ id: "bench" }] };
    mkdirSync(join(root, "home/.pi/agent"), { recursive: true });
    writeFileSync(join(root, "home/.pi/agent/models.json"), JSON.stringify({ providers: { bench } }));
    if (pi) console.log(`pi takes ${((await timed("pi", separately)) / ours).toFixed(1)} times as long`);
  }
  if (!temporal && Number(live)) await memory();
} finally {
  await model.close();
  rmSync(root, { recursive: true, force: true });
}
