// Drives the server that model/serve.sh started: node eval/server/drive.mjs http://127.0.0.1:8080/v1
import assert from "node:assert/strict";
import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";
import { usage } from "../usage.mjs";
import { capping, finish, guessing, home, project, start, ways } from "./rig.mjs";

/** As in serve.sh. */
const OUTPUT_CAP = 48;

const url = process.argv[2];
if (!url) usage("Give the server's base URL, such as http://127.0.0.1:8080/v1");
const ask = async (path) => (await fetch(new URL(path, url))).json();
const window = (await ask("/props")).default_generation_settings.n_ctx;

writeFileSync(join(project, "a.txt"), "hello world\n");

const begin = (way, ...args) => start(["run", "--json", ...way.run, ...args], way.env);

/** Waits for a run, requires that its record verifies, and gives the bodies of its events by kind. */
async function verified(way, child) {
  const { stdout, stderr, status } = await finish(child);
  assert(stdout, stderr);
  const events = stdout.trim().split("\n").map(JSON.parse);
  const summary = events.pop();
  const ids = events.flatMap(({ kind, body }) => (kind === "reply" ? body.parts.flatMap(({ id }) => id ?? []) : []));
  assert.equal(new Set(ids).size, ids.length, "A call was decoded twice");
  const audit = await finish(start(["verify", summary.session, ...way.verify]));
  assert.equal(audit.status, 0, audit.stdout + audit.stderr);
  return { ...summary, status, of: (kind) => events.filter((event) => event.kind === kind).map(({ body }) => body) };
}

const run = (way, ...args) => verified(way, begin(way, ...args));

/** Waits until the server is writing a reply, or until it is not. */
async function untilWriting(wanted) {
  for (; ; await sleep(50)) {
    const [{ is_processing, next_token }] = await ask("/slots");
    const written = next_token?.[0].n_decoded;
    if (wanted ? is_processing && written > 0 && written < 20 : !is_processing) return written;
  }
}

test("sworn models and the llamacpp provider find the model and its real window", async () => {
  const config = join(home, "config");
  mkdirSync(join(config, "sworn"), { recursive: true });
  writeFileSync(join(config, "sworn/config.jsonc"), JSON.stringify({ providers: { llamacpp: { baseUrl: url } } }));
  const listed = await finish(start(["models", "--json", "--base-url", url]));
  assert.equal(JSON.parse(listed.stdout).contextWindow, window);

  const way = { run: ["-m", "llamacpp"], env: { XDG_CONFIG_HOME: config }, verify: ["--require", "integrity"] };
  const done = await run(way, "--max-steps", "1", "Call read: the file a.txt");
  assert.equal(done.model, "llamacpp/small");
  assert.equal(done.of("route")[0].contextWindow, window);
  assert.equal(done.of("result")[0].text, "hello world\n");
});

/** Taken in turn, since each reply is slow. */
const SLOPPY = [
  ["Call bash: the file a.txt", /"command".*\nIt takes: |not found/],
  ["Call cat: the file a.txt", /Unknown tool "cat". The tools are: .*read/],
  ["Call edit: the file a.txt", /\bold\b/],
];
let sloppyRuns = 0;

const scenes = {
  async "a sloppy call is told what is wrong"(t, reach) {
    const [prompt, help] = SLOPPY[sloppyRuns++ % SLOPPY.length];
    const done = await run(await reach(await guessing(t, url)), "--max-steps", "1", prompt);
    t.diagnostic(JSON.stringify([done.of("reply")[0].parts, done.of("result")]));
    assert.equal(done.of("result")[0]?.status, "error", "The model made no sloppy call, so nothing was tested");
    assert.match(done.of("result")[0].text, help);
  },

  async "a call that the output cap cuts does not run, and the session goes on"(t, reach) {
    const way = await reach(await capping(t, url, 26));
    const done = await run(way, "--max-steps", "2", "Call read: the file a/b/c/d/e/f/g/h/i/j/k/l.txt");
    t.diagnostic(JSON.stringify([done.of("reply"), done.of("result")]));
    assert.deepEqual(done.of("call"), []);
    assert.match(done.of("result")[0].text, /cut off|JSON/);
    assert.deepEqual(done.of("failure"), []);
    assert.equal(done.of("reply").length, 2);
  },

  async "an overflow is shrunk and sent again"(t, reach) {
    // Each digit is a token, so this is larger than the window in far fewer bytes than Sworn expects.
    writeFileSync(join(project, "a.txt"), `${"1234567 ".repeat(window / 48)}\n`.repeat(8));
    // The notary names an output cap of its own, which the server prefers to its flag.
    const way = await reach(await capping(t, url, OUTPUT_CAP), ["--context-window", "100000"]);
    const done = await run(way, "--max-steps", "2", "Call read: the file a.txt");
    const failures = done.of("failure");
    assert.equal(done.of("result")[0]?.status, "ok", "The model did not read the file, so nothing was tested");
    t.diagnostic(failures.map(({ message }) => message).join("\n"));
    assert.deepEqual(new Set(failures.map(({ code }) => code)), new Set(["overflow"]));
    assert(done.of("mask").length);
    assert.notEqual(done.reason, "failed", done.message);
    assert(done.of("reply").length >= 2);
    t.diagnostic(JSON.stringify([done.of("mask").map(({ reason }) => reason), done.of("reply").at(-1).usage]));
  },

  async "a cancel stops the server"(t, reach) {
    const way = await reach(url);
    const child = begin(way, "Write a long story about a dragon, in ten paragraphs.");
    const ending = verified(way, child);
    await Promise.race([untilWriting(true), ending]);
    child.kill("SIGINT");
    const done = await ending;
    assert.deepEqual([done.reason, done.status], ["cancelled", 130]);
    const written = await untilWriting(false);
    t.diagnostic(`The server stopped after ${written} tokens`);
    assert(written < OUTPUT_CAP);
  },
};

for (const api of ["responses", "messages", "chat"])
  for (const [scene, play] of Object.entries(scenes))
    for (const [name, way] of Object.entries(ways))
      test(`${scene}: ${api}, ${name}`, (t) => play(t, (to, flags = []) => way(t, to, api, flags)));
