// Keeps a session in a store of your own, goes on with it, and verifies it.
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { createAgent, primitives } from "sworn-harness";
import { verify } from "sworn-harness/verify";
import { memoryStore } from "./memory-store.mjs";

const scratch = mkdtempSync(join(tmpdir(), "sworn-example-"));
const store = memoryStore(scratch);
// A plugin with a built-in's name takes its place.
const agent = createAgent({ plugins: [{ name: "store", setup: () => ({ provides: { store } }) }] });

const { session } = await agent.run("Remember the number 7.");
console.log((await agent.run("Which number was it?", { session })).text);

const { bytes, blobs } = await store.read(session);
const key = await agent.withSeams(async (seams) => seams.use("signer").key);
const report = await verify({ record: bytes, blobs }, { keys: [key] }, primitives);
console.log(`integrity: ${report.claims.integrity.status}`);
rmSync(scratch, { recursive: true });
