// How fast a session verifies, and whether that holds at ten times the size. Build first.
//   node bench/verify.mjs [EVENTS...]
// The real runtime writes each session, into memory. Every step has an effect, so there is a signature for every two
// events, which is the most that a session has.
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { createAgent, primitives, tool, z } from "../dist/lib/index.js";
import { describe, verifyFile } from "../dist/lib/verify.js";

const EVENTS_PER_STEP = 4;
const home = mkdtempSync(join(tmpdir(), "sworn-bench-"));
const providing = (name, provides) => ({ name, setup: () => ({ provides }) });
const work = tool({
  name: "work",
  description: "Does one step.",
  input: z.object({ step: z.number() }),
  run: ({ step }) => `Step ${step}: ${"a line of output\n".repeat(20)}`,
});

async function session(events) {
  const commits = [];
  const log = { blobs: {}, append: async (bytes) => void commits.push(bytes), close: async () => {} };
  const price = { input: 3_000_000, output: 15_000_000 };
  const route = { provider: "bench", model: "m", api: "chat", baseUrl: "", contextWindow: 1e9, quirks: {}, price };
  let step = 0;
  const model = {
    route: async () => route,
    async send() {
      const call = { type: "call", name: "work", args: JSON.stringify({ step }), id: `call_${step}` };
      const part = ++step * EVENTS_PER_STEP < events ? call : { type: "text", text: "Done." };
      return [{ kind: "reply", body: { parts: [part], stop: "end", usage: { input: 100, output: 20 } } }];
    },
  };
  const plugins = [providing("store", { store: { create: async () => log } }), providing("models", { model })];
  const place = { cwd: home, env: { HOME: home } };
  const probe = await createAgent(place).start();
  const without = probe.state.mounted.plugins.filter((name) => !["store", "signer", "models"].includes(name));
  await probe.close();
  const open = await createAgent({ ...place, without, plugins, tools: [work], budget: "1000" }).start();
  await open.send("Work.");
  await open.close();
  return { bytes: Buffer.concat(commits), trust: { keys: [open.state.key] } };
}

const rows = {};
for (const events of process.argv.length > 2 ? process.argv.slice(2).map(Number) : [1_000, 10_000, 100_000]) {
  const { bytes, trust } = await session(events);
  const began = performance.now();
  const report = await verifyFile(bytes, trust, primitives);
  const seconds = (performance.now() - began) / 1000;
  const { requests, rebuilt } = report.claims.exchanges.data ?? {};
  if (!report.ok || report.size < events || rebuilt !== requests) throw new Error(describe(report));
  rows[report.size] = {
    MB: Number((bytes.length / 1e6).toFixed(1)),
    seconds: Number(seconds.toFixed(2)),
    "events a second": Math.round(report.size / seconds),
  };
}
console.table(rows);
rmSync(home, { recursive: true });
