// How fast a session verifies, and whether that holds at ten times the size. Build first.
//   node bench/verify.mjs [EVENTS...]
// The real runtime writes each session, into memory. Every step has an effect, so there is a signature for every two
// events, which is the most that a session has, and a notary adds one for each step.
import { generateKeyPairSync, hash, randomBytes, sign } from "node:crypto";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { createAgent, primitives, tool, z } from "../dist/lib/index.js";
import { describe, verifyFile } from "../dist/lib/verify.js";

const home = mkdtempSync(join(tmpdir(), "sworn-bench-"));
const sha256 = (data) => hash("sha256", data, "buffer");
const usage = { input: 100, output: 20 };
const price = { input: 3_000_000, output: 15_000_000 };
const route = { provider: "bench", model: "m", api: "chat", baseUrl: "", contextWindow: 1e9, quirks: {}, price };
const work = tool({
  name: "work",
  description: "Does one step.",
  input: z.object({ step: z.number() }),
  run: ({ step }) => `Step ${step}: ${"a line of output\n".repeat(20)}`,
});

/** A notary at which only the signing is real, so that a large session takes seconds to make. */
function receipting(host) {
  const { publicKey, privateKey } = generateKeyPairSync("ed25519");
  const typed = Buffer.concat([Buffer.of(1), publicKey.export({ type: "spki", format: "der" }).subarray(-32)]);
  const id = sha256(Buffer.concat([Buffer.from("notary\n"), typed])).subarray(0, 4);
  function signed(type, fields) {
    const text = `sworn/${type}/v1\n${JSON.stringify({ ...fields, time: Date.now() })}\n`;
    const signature = Buffer.concat([id, sign(null, Buffer.from(text), privateKey)]).toString("base64");
    return { kind: `notary.${type}`, body: { note: `${text}\n— notary ${signature}\n` } };
  }
  const grant = "0".repeat(32);
  const charge = usage.input * price.input + usage.output * price.output;
  let calls = 0;
  return {
    key: `notary+${id.toString("hex")}+${typed.toString("base64")}`,
    exchange(reply, { seq, head: { size, root } }) {
      const stored = { salt: randomBytes(18).toString("base64"), text: JSON.stringify(reply.body) };
      const commitment = sha256(`sworn/body/v1\n${stored.salt}\n${stored.text}`).toString("base64");
      const { digest, reserve } = host.session().state.events[seq].body;
      const facts = { grant, number: calls++, request: seq, size, root, route, digest, reserve, commitment, usage };
      const receipt = signed("receipt", { ...facts, outcome: "reply", accepted: true, charge: `${charge}` });
      return [{ ...reply, stored }, receipt];
    },
    hooks: {
      open: ({ id, state, main }) =>
        void main.append(signed("grant", { id: grant, session: id, key: state.key, client: "bench", spent: "0" })),
      async close(session) {
        const { size, root } = await session.commit();
        session.main.append(signed("statement", { grant, calls, total: `${calls * charge}`, size, root }));
      },
    },
  };
}

async function session(events, notarised) {
  const commits = [];
  const log = { blobs: {}, append: async (bytes) => void commits.push(bytes), close: async () => {} };
  let notary;
  function models(host) {
    notary = notarised ? receipting(host) : undefined;
    async function send(request) {
      const step = request.seq;
      const call = { type: "call", name: "work", args: JSON.stringify({ step }), id: `call_${step}` };
      const parts = [step < events ? call : { type: "text", text: "Done." }];
      const reply = { kind: "reply", body: { parts, stop: "end", usage } };
      return notary?.exchange(reply, request) ?? [reply];
    }
    const kinds = ["grant", "receipt", "statement"].map((type) => [`notary.${type}`, { skippable: true }]);
    const model = { route: async () => route, send };
    return { provides: { model }, events: Object.fromEntries(kinds), hooks: notary?.hooks };
  }
  const plugins = [
    { name: "store", setup: () => ({ provides: { store: { create: async () => log } } }) },
    { name: "models", setup: models },
  ];
  const place = { cwd: home, env: { HOME: home } };
  const probe = await createAgent(place).start();
  const without = probe.state.mounted.plugins.filter((name) => !["store", "signer", "models"].includes(name));
  await probe.close();
  const open = await createAgent({ ...place, without, plugins, tools: [work], budget: "1000" }).start();
  await open.send("Work.");
  await open.close();
  return { bytes: Buffer.concat(commits), trust: { keys: [open.state.key], notaries: notary && [notary.key] } };
}

const rows = [];
for (const events of process.argv.length > 2 ? process.argv.slice(2).map(Number) : [1_000, 10_000, 100_000]) {
  for (const notarised of [false, true]) {
    const { bytes, trust } = await session(events, notarised);
    const [began, cpuBefore] = [performance.now(), process.cpuUsage()];
    const report = await verifyFile(bytes, trust, primitives);
    const [seconds, { user, system }] = [(performance.now() - began) / 1000, process.cpuUsage(cpuBefore)];
    const { status, data: { requests, rebuilt } = {} } = report.claims.exchanges;
    if (!report.ok || report.size < events || rebuilt !== requests || notarised !== (status === "verified"))
      throw new Error(describe(report));
    rows.push({
      events: report.size,
      notarised,
      MB: Number((bytes.length / 1e6).toFixed(1)),
      "events a second": Math.round(report.size / seconds),
      "events a CPU second": Math.round((report.size / (user + system)) * 1e6),
    });
  }
}
console.table(rows);
rmSync(home, { recursive: true });
