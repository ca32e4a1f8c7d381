// How soon Chromium shows a long session, from `sworn web` and from an exported page. Build first.
//   node bench/web.mjs [STEPS...]
// The real runtime writes each session. Every step has a reply in markdown and a call with twenty lines of output.
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, rmSync, statSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { fileURLToPath, pathToFileURL } from "node:url";
import { chromium } from "playwright-core";
import { createAgent, tool, z } from "../dist/lib/index.js";

const BIN = fileURLToPath(new URL("../dist/sworn.cjs", import.meta.url));
const STEPS_PER_TURN = 50;
const RUNS = 3;
const work = tool({
  name: "work",
  description: "Does one step.",
  input: z.object({ step: z.number() }),
  run: ({ step }) => `Step ${step}: ${"a line of output\n".repeat(20)}`,
});

async function record(place, steps) {
  const price = { input: 3_000_000, output: 15_000_000 };
  const route = { provider: "bench", model: "m", api: "chat", baseUrl: "", contextWindow: 1e9, quirks: {}, price };
  let step = 0;
  const model = {
    route: async () => route,
    async send() {
      const text = { type: "text", text: `Step **${++step}** reads \`file${step}.ts\`.\n\n- one thing\n- another` };
      const call = { type: "call", name: "work", args: JSON.stringify({ step }) };
      const parts = step % STEPS_PER_TURN ? [text, call] : [text];
      return [{ kind: "reply", body: { parts, stop: "end", usage: { input: 100 * step, output: 30 } } }];
    },
  };
  const plugins = [{ name: "models", setup: () => ({ provides: { model } }) }];
  const session = await createAgent({ ...place, plugins, tools: [work], without: ["changes"] }).start();
  while (step < steps) await session.send("Go on.");
  await session.close();
  return { id: session.id, last: `file${step}.ts` };
}

/** Milliseconds from the action to the frame that shows the text. */
async function timed(page, action, text) {
  const start = performance.now();
  await action();
  await page.waitForFunction((text) => document.getElementById("root")?.textContent.includes(text), text, {
    timeout: 0,
  });
  await page.evaluate(() => new Promise(requestAnimationFrame));
  return Math.round(performance.now() - start);
}

async function measure(browser, steps) {
  const home = mkdtempSync(join(tmpdir(), "sworn-bench-"));
  const place = { cwd: mkdtempSync(join(home, "project-")), env: { PATH: process.env.PATH, HOME: home } };
  const { id, last } = await record(place, steps);
  const server = spawn(process.execPath, [BIN, "web", "--no-open"], { ...place, stdio: ["ignore", "pipe", "ignore"] });
  try {
    const url = String(await once(server.stdout, "data")).trim();
    const runs = [];
    for (let run = 0; run < RUNS; run++) {
      const page = await browser.newPage();
      const tab = (name) => () => page.evaluate((hash) => location.assign(hash), `#session=${id}&tab=${name}`);
      runs.push({
        open: await timed(page, () => page.goto(`${url}#session=${id}`, { waitUntil: "commit" }), last),
        timeline: await timed(page, tab("timeline"), "Waiting for you"),
        usage: await timed(page, tab("usage"), "Cost so far"),
      });
      await page.close();
    }
    const median = (name) => runs.map((run) => run[name]).sort((a, b) => a - b)[RUNS >> 1];
    const file = join(home, "run.html");
    execFileSync(process.execPath, [BIN, "export", "--out", file], place);
    const page = await browser.newPage();
    const checked = await timed(page, () => page.goto(pathToFileURL(file).href, { waitUntil: "commit" }), "Signed by");
    await page.close();
    return {
      steps,
      "first open ms": runs[0].open,
      "open ms": median("open"),
      "timeline ms": median("timeline"),
      "usage ms": median("usage"),
      "page MB": Number((statSync(file).size / 1e6).toFixed(1)),
      "page checked ms": checked,
    };
  } finally {
    server.kill();
    await once(server, "exit");
    rmSync(home, { recursive: true, force: true });
  }
}

const executablePath = execFileSync("sh", ["-c", "command -v chromium"], { encoding: "utf8" }).trim();
const browser = await chromium.launch({ executablePath, args: ["--disable-gpu", "--disable-quic"] });
const rows = [];
for (const steps of process.argv.length > 2 ? process.argv.slice(2) : [50, 500, 5000]) {
  rows.push(await measure(browser, Number(steps)));
}
await browser.close();
for (const row of rows) row["open / smallest"] = Number((row["open ms"] / rows[0]["open ms"]).toFixed(1));
console.table(rows);
