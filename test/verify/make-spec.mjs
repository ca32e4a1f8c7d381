// Writes the golden sessions and forgeries of spec/ afresh, with the built library. See spec/README.md for when to.
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { createAgent, tool, z } from "../../dist/lib/index.js";
import { scriptedModel } from "../../dist/lib/testing.js";
import { newKey, pack, unpack } from "./forger.mjs";
import { resigned, unsigned } from "./forgeries.mjs";

process.chdir(fileURLToPath(new URL("../../spec", import.meta.url)));
const home = mkdtempSync(join(tmpdir(), "sworn-"));
const env = { HOME: home, PATH: process.env.PATH, SWORN_API_KEY: "none" };
const sworn = (...args) => execFileSync(process.execPath, ["../dist/sworn.cjs", ...args], { env, encoding: "utf8" });

const approval = {
  name: "approval",
  setup: () => ({
    provides: { approver: { ask: async () => ({ allow: true, by: "script" }) } },
    policies: [({ type }) => (type === "call" ? { decision: "ask", reason: "It writes." } : undefined)],
  }),
};
const write = tool({
  name: "write",
  description: "Writes a file.",
  input: z.object({ path: z.string() }),
  run: () => "Wrote é.",
});

// The sessions have only what a turn needs, so that a new built-in plugin does not change them.
const probe = await createAgent({ cwd: home, env }).start();
const without = probe.state.mounted.plugins.filter(
  (name) => !["store", "signer", "secrets", "models", "prompt"].includes(name),
);
await probe.close();

async function record(api, id, images = async () => undefined) {
  const model = await scriptedModel([
    { reasoning: "One file.", text: "Writing.", calls: [{ name: "write", args: { path: "a.txt" } }] },
    { status: 500, json: { error: { message: "Try again." } } },
    "Done.",
  ]);
  const settings = {
    baseUrl: model.url,
    model: "scripted",
    api,
    price: "3,15",
    budget: "1",
    systemPrompt: "Be brief.",
  };
  const agent = createAgent({ cwd: home, env, without, tools: [write], plugins: [approval], ...settings });
  const session = await agent.start({ id });
  const { reason, message } = await session.send('Write "a.txt".', { images: await images(session) });
  if (reason !== "done") throw new Error(`${api}: ${message}`);
  await Promise.all([session.close(), model.close()]);
  const result = session.state.events.find(({ kind }) => kind === "result").seq;
  return {
    bytes: (await agent.read(id)).bytes,
    requests: model.requests.map(({ raw }) => `${raw}\n`).join(""),
    result,
  };
}

for (const folder of ["golden", "forgeries"]) {
  rmSync(folder, { recursive: true, force: true });
  mkdirSync(folder);
}
for (const api of ["chat", "responses", "messages", "gemini", "converse"]) {
  const { bytes, requests } = await record(api, `golden-${api}`);
  writeFileSync(`golden/${api}.jsonl`, bytes);
  writeFileSync(`golden/${api}.requests.jsonl`, requests);
}
const pixel = Buffer.from("R0lGODlhAQABAAAAACH5BAEKAAEALAAAAAABAAEAAAICTAEAOw==", "base64");
const { result } = await record("chat", "withheld", async ({ blobs }) => [
  { ...(await blobs.put(pixel)), mediaType: "image/gif" },
]);
sworn("export", "withheld", "--withhold", `${result}`, "--out", "golden/withheld.sworn");
sworn("prove", "withheld", `${result}`, "--out", "golden/event.tlog-proof");

/** Returns the notary's trust file. */
async function notarised() {
  const model = await scriptedModel([
    "No.",
    { calls: [{ name: "write", args: { path: "a.txt", content: "é\n" } }] },
    "Done.",
  ]);
  const [dir, cwd] = [join(home, "notary"), mkdtempSync(join(tmpdir(), "project-"))];
  const flags = ["--dir", dir, "--port", "0", "--upstream", model.url, "--model", "scripted", "--price", "3,15"];
  const notary = spawn(process.execPath, ["../dist/sworn.cjs", "notary", ...flags, "--budget", "1"], { env });
  const [url] = /http\S+/.exec(await once(notary.stdout, "data"));
  env.SWORN_NOTARY_TOKEN = readFileSync(join(dir, "token"), "utf8").trim();
  const kept = ["workspace", "files", "changes", "witness"];
  const settings = { notary: url, systemPrompt: "Be brief.", onlyTools: ["write"] };
  const agent = createAgent({ cwd, env, without: without.filter((name) => !kept.includes(name)), ...settings });
  for (const id of ["another", "notarised"]) {
    const session = await agent.start({ id });
    await session.send('Write "a.txt".');
    await session.close();
  }
  sworn("witness", "--notary", url);
  sworn("export", "notarised", "--out", "golden/notarised.sworn");
  notary.kill();
  await Promise.all([once(notary, "exit"), model.close()]);
  rmSync(cwd, { recursive: true });
  return JSON.parse(readFileSync(join(dir, "trust"), "utf8"));
}
const { notaries, witnesses } = await notarised();

const forger = newKey();
const golden = readFileSync("golden/chat.jsonl", "utf8");
const expected = { "untrusted-key": { claim: "integrity", event: 0 } };
writeFileSync("forgeries/untrusted-key.jsonl", pack(unpack(golden), newKey("stranger")));
for (const [forgeries, read, save] of [
  [resigned, unpack, (events) => pack(events, forger)],
  [unsigned, (text) => text.trimEnd().split("\n"), (lines) => `${lines.join("\n")}\n`],
]) {
  for (const [name, forge] of Object.entries(forgeries)) {
    const parts = read(golden);
    const [claim, event] = forge(parts);
    expected[name] = { claim, event };
    writeFileSync(`forgeries/${name}.jsonl`, save(parts));
  }
}
writeFileSync("forgeries/expected.json", `${JSON.stringify(expected, null, 2)}\n`);
const [own] = JSON.parse(sworn("verify", "--print-trust")).keys;
const keys = `    "${own}",\n    // Trusted on purpose: most forgeries are well signed, and must fail all the same.\n    "${forger.text}"`;
const others = `  "notaries": ${JSON.stringify(notaries)},\n  "witnesses": ${JSON.stringify(witnesses)}`;
writeFileSync("trust.jsonc", `{\n  "keys": [\n${keys}\n  ],\n${others}\n}\n`);
rmSync(home, { recursive: true });
