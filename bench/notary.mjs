// What a notary adds to a call, how it bears 200 streams under one ceiling, and what the heads log costs. Build first.
//   node bench/notary.mjs
// The notary is a process of its own, with its store on disk. Steps with and without it take turns, in one run.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { createAgent } from "../dist/lib/index.js";
import { scriptedModel } from "../dist/lib/testing.js";

const BIN = fileURLToPath(new URL("../dist/sworn.cjs", import.meta.url));
const [WARM_UP, CALLS, STREAMS, CEILING] = [200, 500, 200, 8];
const home = mkdtempSync(join(tmpdir(), "sworn-bench-"));
const quantile = (times, share) => times.toSorted((a, b) => a - b)[Math.floor(times.length * share)];

async function withNotary(name, script, settings, job) {
  const model = await scriptedModel(script);
  const dir = join(home, name);
  mkdirSync(dir);
  writeFileSync(join(dir, "notary.jsonc"), JSON.stringify({ requestsPerMinute: 1e6, ...settings }));
  const flags = ["--dir", dir, "--port", "0", "--upstream", model.url, "--price", "3,15"];
  const child = spawn(process.execPath, [BIN, "notary", ...flags], {
    env: { HOME: home },
    stdio: ["ignore", "pipe", "ignore"],
  });
  try {
    const [notary] = /http\S+/.exec(await once(child.stdout, "data"));
    const place = { cwd: home, env: { HOME: home, SWORN_NOTARY_TOKEN: readFileSync(join(dir, "token"), "utf8") } };
    const direct = (more) => createAgent({ ...place, baseUrl: model.url, model: "scripted", price: "3,15", ...more });
    return await job({ model, direct, through: createAgent({ ...place, notary }) });
  } finally {
    child.kill();
    await Promise.all([once(child, "exit"), model.close()]);
  }
}

/** Times each job in turn, many times over. */
async function race(jobs, rounds = CALLS) {
  const times = jobs.map(() => []);
  for (let round = -Math.min(WARM_UP, rounds); round < rounds; round++) {
    for (const [at, job] of jobs.entries()) {
      const began = performance.now();
      await job();
      if (round >= 0) times[at].push(performance.now() - began);
    }
  }
  return times;
}

const rows = {};
function compare(name, [without, including]) {
  const [base, full] = [without, including].map((times) => quantile(times, 0.5));
  const tail = quantile(including, 0.95) - quantile(without, 0.95);
  const figures = { "without, ms": base, "with, ms": full, "added, ms": full - base, "added at p95": tail };
  rows[name] = Object.fromEntries(Object.entries(figures).map(([column, ms]) => [column, Number(ms.toFixed(2))]));
}

await withNotary(
  "latency",
  () => "ok",
  {},
  async ({ direct, through }) => {
    for (const [name, bytes, rounds] of [
      ["notary, small call", 10, CALLS],
      ["notary, 300 KB call", 300_000, 100],
    ]) {
      const sessions = [await direct().start(), await through.start()];
      for (const session of sessions) await session.send("word ".repeat(bytes / 5));
      compare(
        name,
        await race(
          sessions.map((session) => () => session.main.aside("Again.").then(session.commit)),
          rounds,
        ),
      );
      for (const session of sessions) await session.close();
    }
    const sessions = [await direct({ without: ["witness"] }).start(), await direct().start()];
    compare(
      "heads log, one turn",
      await race(
        sessions.map((session) => () => session.send("Again.")),
        200,
      ),
    );
    for (const session of sessions) await session.close();
  },
);
console.table(rows);

// Each stream is held until all are open. More calls are made than the ceiling can pay for.
let release;
const allOpen = new Promise((resolve) => (release = resolve));
let together = STREAMS;
const patience = setTimeout(() => {
  together = 0;
  release();
}, 30_000);
const held = async ({ n }) => {
  if (n === STREAMS - 1) release();
  await allOpen;
  return { text: "ok", usage: { input: 1000, output: 1000 } };
};
await withNotary("streams", held, { totalBudget: CEILING }, async ({ model, through }) => {
  const sessions = await Promise.all(Array.from({ length: 10 }, () => through.start()));
  const lanes = Array.from({ length: STREAMS * 2.5 }, (_, n) =>
    sessions[n % 10].lane(`lane${n}`, { from: { lane: "main" }, tools: [] }),
  );
  for (const lane of lanes) lane.append({ kind: "note", body: { from: "bench", text: "Hello." } });
  const began = performance.now();
  await Promise.all(lanes.map((lane) => lane.aside("Hello.", 1000)));
  clearTimeout(patience);
  const seconds = ((performance.now() - began) / 1000).toFixed(2);
  const spent = Number(sessions.reduce((sum, { state }) => sum + state.ledger.spent, 0n)) / 1e12;
  for (const session of sessions) await session.close();
  console.log(
    `${lanes.length} calls at once took ${seconds} s. ${together || `Fewer than ${STREAMS}`} streamed together.`,
  );
  console.log(`${model.requests.length} were let in, for $${spent.toFixed(3)} under a shared ceiling of $${CEILING}.`);
  if (spent > CEILING || !together) process.exitCode = 1;
});
rmSync(home, { recursive: true });
