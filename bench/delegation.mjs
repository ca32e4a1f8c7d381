// What subagents and workflows cost. Build first. Usage: node bench/delegation.mjs
import { mkdirSync, mkdtempSync, realpathSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { createAgent } from "sworn-harness";
import { scriptedModel } from "sworn-harness/testing";

const root = realpathSync(mkdtempSync(join(tmpdir(), "sworn-bench-")));
const cwd = join(root, "project");
mkdirSync(cwd);
writeFileSync(join(cwd, "a.txt"), "some text\n".repeat(200));
const read = { name: "read", args: { path: "a.txt" } };
const rounded = (value) => Number(value.toPrecision(3));

/** The time of one turn whose first reply makes these calls. Each child's reply comes from `child`. */
async function turn(calls, child, settings) {
  const model = await scriptedModel((request) => {
    if (request.n === 0) return { calls };
    return request.raw.includes("You are a subagent") ? child(request) : "done";
  });
  const env = { PATH: process.env.PATH, HOME: join(root, "home") };
  const session = await createAgent({ cwd, env, baseUrl: model.url, model: "scripted", ...settings }).start();
  const began = performance.now();
  await session.send("go");
  const ms = performance.now() - began;
  const failed = session.state.events.find(({ kind, body }) => kind.endsWith("result") && body.status !== "ok");
  await Promise.all([session.close(), model.close()]);
  if (failed) throw new Error(failed.body.text);
  return ms;
}

/** Memory is taken when every child has read a file and has its second request open. It includes the model's share. */
async function subagents(count) {
  const calls = Array.from({ length: count }, (_, n) => ({ name: "agent", args: { task: `Task ${n}` } }));
  const waiting = [];
  const before = process.memoryUsage.rss();
  let peak;
  const child = ({ results }) =>
    results.length
      ? new Promise((answer) => {
          if (waiting.push(answer) < count) return;
          peak = process.memoryUsage.rss();
          for (const release of waiting) release("done");
        })
      : { calls: [read] };
  const ms = await turn(calls, child, { price: "1,1", budget: "10" });
  return {
    children: count,
    ms: rounded(ms),
    "ms each": rounded(ms / count),
    "MB each": rounded((peak - before) / 2 ** 20 / count),
  };
}

async function workflow(count) {
  const script = `for (let n = 0; n < ${count}; n++) await tools.read({ path: "a.txt" })`;
  const ms = await turn([{ name: "workflow", args: { script } }]);
  return { "reads in a workflow": count, ms: rounded(ms), "ms each": rounded(ms / count) };
}

try {
  await subagents(1);
  console.table([await subagents(50)]);
  console.table([await workflow(1), await workflow(100), await workflow(1000), await workflow(10_000)]);
} finally {
  rmSync(root, { recursive: true, force: true });
}
