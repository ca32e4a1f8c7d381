// The cost of a step as a session grows in a small window, and of the commands that read a long history.
//   npm run build && node bench/context.mjs [STEPS]
import { spawnSync } from "node:child_process";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { createAgent, tool, z } from "sworn-harness";
import { scriptedModel } from "sworn-harness/testing";

const steps = Number(process.argv[2] ?? 2000);
const bin = fileURLToPath(new URL("../dist/sworn.cjs", import.meta.url));
const cwd = mkdtempSync(join(tmpdir(), "sworn-bench-"));
const env = { PATH: process.env.PATH, HOME: cwd };
const median = (values) => values.toSorted((a, b) => a - b)[values.length >> 1];
const rows = [];

const times = [];
let largest = 0;
const model = await scriptedModel(({ raw }) => {
  largest = Math.max(largest, raw.length / 4);
  model.requests.length = 0;
  if (raw.subarray(-1500).includes("by your summary")) return "A summary of the work so far.";
  const n = times.push(performance.now());
  return n > steps ? "done" : { calls: [{ name: "emit", args: { n } }] };
});
const emit = tool({
  name: "emit",
  description: "Emits text.",
  input: z.object({ n: z.number() }),
  readOnly: true,
  run: ({ n }) => `step ${n}\n${"a line of output\n".repeat((n * 31) % 90)}`,
});

function time(name, ...args) {
  const runs = [1, 2, 3].map(() => {
    const start = performance.now();
    const { status, stderr } = spawnSync(process.execPath, args, { cwd, env, stdio: ["ignore", "ignore", "pipe"] });
    if (status !== 0) throw new Error(`${name} failed: ${stderr}`);
    return performance.now() - start;
  });
  rows.push([name, median(runs)]);
}

try {
  const options = { cwd, env, baseUrl: model.url, model: "scripted", contextWindow: 16_000, tools: [emit] };
  const { session, reason } = await createAgent(options).run("Work through the list.");
  if (reason !== "done") throw new Error(`The run ended as ${reason}.`);
  const tenth = Math.floor(steps / 10);
  const [early, late] = [1, 9].map((n) => (times[(n + 1) * tenth] - times[n * tenth]) / tenth);
  console.log(`${steps} steps in a 16,000-token window; the largest request was ${Math.ceil(largest)} tokens`);
  console.log(`ms a step: ${early.toFixed(2)} early, ${late.toFixed(2)} late, ratio ${(late / early).toFixed(2)}\n`);

  const timestamp = new Date().toISOString();
  const entries = Array.from({ length: steps * 2 }, (_, n) => {
    const message = { role: n % 2 ? "assistant" : "user", content: [{ type: "text", text: `line ${n}\n`.repeat(40) }] };
    return { type: "message", id: `e${n}`, parentId: n ? `e${n - 1}` : null, timestamp, message };
  });
  const lines = [{ type: "session", version: 3, timestamp }, ...entries].map((line) => `${JSON.stringify(line)}\n`);
  writeFileSync(join(cwd, "pi.jsonl"), lines.join(""));

  time("empty Node", "-e", "");
  time("sessions --search", bin, "sessions", "--search", "step 17");
  time("cost", bin, "cost");
  time("show --context", bin, "show", "--context");
  time("show --tree", bin, "show", "--tree");
  time("run --fork", bin, "run", "--fork", "--session", session);
  time("import", bin, "import", "pi.jsonl");
  for (const [name, ms] of rows) {
    console.log(`${name.padEnd(18)} ${ms.toFixed(0).padStart(6)} ms ${(ms / rows[0][1]).toFixed(1).padStart(6)}x`);
  }
} finally {
  await model.close();
  rmSync(cwd, { recursive: true, force: true });
}
