// What a task of 100 steps costs in input that a provider's cache cannot serve, beside pi.
//   npm run build && PEERS_DIR=~/peers node bench/tokens.mjs [SEED] [WINDOW]
// PEERS_DIR/pi is a folder with @earendil-works/pi-coding-agent installed, which needs Node 24 on PATH. Without
// PEERS_DIR, only Sworn is run.
//
// The project is a copy of this repository's source, with a suite that `node --test` runs. Both harnesses get the same
// seeded steps. A request's uncached bytes are those after the longest start that it shares with an earlier request.
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import * as fs from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join, resolve } from "node:path";
import { fileURLToPath } from "node:url";
import { scriptedModel } from "sworn-harness/testing";

const STEPS = 100;
const [SUITES, CASES, BUGS] = [8, 40, 6];
const [seed = 1, contextWindow = 128_000] = process.argv.slice(2).map(Number);
const here = (path) => fileURLToPath(new URL(path, import.meta.url));
const sources = fs
  .readdirSync(here("../src"), { recursive: true })
  .filter((path) => path.endsWith(".ts"))
  .map((path) => `src/${path}`)
  .sort();

let state = seed;
function random(below) {
  state = (Math.imul(state, 1664525) + 1013904223) >>> 0;
  return Math.floor((state / 2 ** 32) * below);
}
const pick = (items) => items[random(items.length)];

function write(path, text) {
  fs.mkdirSync(dirname(path), { recursive: true });
  fs.writeFileSync(path, text);
}

// The project

const WORDS = "empty nested negative large unicode rounded cached partial sorted legacy signed padded".split(" ");
const bugs = Array.from({ length: BUGS }, (_, suite) => ({ suite, at: random(CASES) }));
const rate = (suite, at, value) => `export const rate${at} = (amount) => amount * ${value}; // tariff ${suite}.${at}`;
const suites = Array.from({ length: SUITES }, (_, suite) => {
  const cases = Array.from({ length: CASES }, (_, at) => at);
  const isBug = (at) => bugs.some((bug) => bug.suite === suite && bug.at === at);
  const test = (at) =>
    `test("tariff ${suite}.${at} prices a ${pick(WORDS)} order with ${pick(WORDS)} lines", () => {\n` +
    `  assert.equal(rates.rate${at}(10), ${at * 10}, "tariff ${suite}.${at} is off");\n});\n`;
  const head = `import assert from "node:assert/strict";\nimport test from "node:test";\n`;
  return {
    [`lib/rates${suite}.mjs`]: `${cases.map((at) => rate(suite, at, at + Number(isBug(at)))).join("\n")}\n`,
    [`test/rates${suite}.test.mjs`]: `${head}import * as rates from "../lib/rates${suite}.mjs";\n\n${cases.map(test).join("\n")}`,
  };
});

function makeProject(cwd) {
  fs.cpSync(here("../src"), join(cwd, "src"), { recursive: true });
  for (const [path, text] of suites.flatMap(Object.entries)) write(join(cwd, path), text);
  const git = (...args) =>
    execFileSync("git", ["-c", "user.name=B", "-c", "user.email=b@example.com", ...args], { cwd });
  git("init", "-q");
  git("add", "-A");
  git("commit", "-qm", "Files");
}

// The task: each bug is seen in the whole suite, looked into, mended, and tested by itself. The rest is looking around.

const opened = [];
function lookAround() {
  const roll = random(100);
  if (roll < 50 || !opened.length) return { read: opened[opened.push(pick(sources)) - 1] };
  if (roll < 65) return { read: pick(opened) };
  const names = fs.readFileSync(here(`../${pick(opened)}`), "utf8").match(/\b[a-z]+[A-Z]\w+/g);
  if (names && roll < 85) return { bash: `grep -rnw ${pick(names)} src | sort` };
  return { bash: pick(["git status --short", "git diff", `ls ${dirname(pick(opened))}`]) };
}

const TEST = "node --test --test-reporter=spec";
const steps = bugs.flatMap(({ suite, at }, mended) => [
  { bash: `${TEST} test/*.mjs`, failures: bugs.slice(mended) },
  { read: `test/rates${suite}.test.mjs` },
  { read: `lib/rates${suite}.mjs` },
  ...Array.from({ length: Math.floor(STEPS / BUGS) - 5 }, lookAround),
  { edit: [`lib/rates${suite}.mjs`, rate(suite, at, at + 1), rate(suite, at, at)] },
  { bash: `${TEST} test/rates${suite}.test.mjs` },
]);
while (steps.length < STEPS - 1) steps.push(lookAround());
steps.push({ bash: `${TEST} test/*.mjs && echo "All pass."`, ends: "All pass." });

// The harnesses

const PROMPT = "Some tariffs are wrong. Find and mend them, so that the tests pass.";
const harnesses = {
  sworn: {
    edit: (path, old, text) => ({ path, old, new: text }),
    command: (_, url) => [
      ...[process.execPath, here("../dist/sworn.cjs"), "run", PROMPT],
      ...["--base-url", url, "--model", "scripted", "--context-window", String(contextWindow)],
    ],
  },
  pi: process.env.PEERS_DIR && {
    edit: (path, oldText, newText) => ({ path, edits: [{ oldText, newText }] }),
    command(home, baseUrl) {
      const scripted = {
        baseUrl,
        api: "openai-completions",
        apiKey: "none",
        models: [{ id: "scripted", contextWindow }],
      };
      const settings = { defaultProvider: "scripted", defaultModel: "scripted", enableAnalytics: false };
      write(join(home, ".pi/agent/models.json"), JSON.stringify({ providers: { scripted } }));
      write(join(home, ".pi/agent/settings.json"), JSON.stringify(settings));
      return [resolve(process.env.PEERS_DIR, "pi/node_modules/.bin/pi"), "-p", PROMPT];
    },
  },
};

function sharedStart(a, b) {
  let at = 0;
  while (at < a.length && a[at] === b[at]) at++;
  return at;
}

async function measure(name, harness) {
  const root = fs.realpathSync(fs.mkdtempSync(join(tmpdir(), "sworn-bench-")));
  const [home, cwd] = [join(root, "home"), join(root, "project")];
  const row = { requests: 0, uncached: 0, total: 0, reads: 0, tests: 0, others: 0, shown: 0, failures: 0 };
  let [next, cached] = [0, []];
  const model = await scriptedModel(({ body, tools, result = "" }) => {
    model.requests.length = 0;
    // Providers put the tools first, whatever the order in the request.
    const text = Buffer.from(JSON.stringify([body.tools, ...body.messages]).slice(0, -1));
    row.requests++;
    row.total += text.length;
    row.uncached += text.length - Math.max(0, ...cached.map((earlier) => sharedStart(earlier, text)));
    cached = [text, ...cached.slice(0, 2)];
    if (!tools.length || JSON.stringify(body.messages.at(-1)).includes("by your summary"))
      return "Some tariffs were mended, and files were read. Go on with the rest. ".repeat(30);

    const last = steps[next - 1];
    if (last) row[last.read ? "reads" : last.bash?.startsWith(TEST) ? "tests" : "others"] += Buffer.byteLength(result);
    for (const { suite, at } of last?.failures ?? []) {
      row.failures++;
      row.shown += Number(result.includes(`tariff ${suite}.${at} is off`));
    }
    const step = steps[next++];
    if (!step) return result.includes(last.ends) ? "Done." : { status: 400, json: { error: { message: result } } };
    if (step.edit) return { calls: [{ name: "edit", args: harness.edit(...step.edit) }] };
    return {
      calls: [step.read ? { name: "read", args: { path: step.read } } : { name: "bash", args: { command: step.bash } }],
    };
  });
  try {
    fs.mkdirSync(home);
    makeProject(cwd);
    const [program, ...args] = harness.command(home, model.url);
    const env = { PATH: process.env.PATH, HOME: home, LANG: "C.UTF-8", PI_OFFLINE: "1" };
    const child = spawn(program, args, { cwd, env, stdio: ["ignore", "ignore", "pipe"] });
    const [errors, [code]] = await Promise.all([child.stderr.toArray(), once(child, "close")]);
    if (code !== 0 || next <= STEPS)
      throw new Error(`${name} stopped at step ${next}: ${errors.join("").slice(-2000)}`);
    return row;
  } finally {
    await model.close();
    fs.rmSync(root, { recursive: true, force: true });
  }
}

const table = {};
const kilobytes = (bytes) => Math.round(bytes / 1000);
for (const [name, harness] of Object.entries(harnesses)) {
  if (!harness) continue;
  const row = await measure(name, harness);
  table[name] = {
    requests: row.requests,
    "uncached KB": kilobytes(row.uncached),
    "all input KB": kilobytes(row.total),
    "reads KB": kilobytes(row.reads),
    "test logs KB": kilobytes(row.tests),
    "other results KB": kilobytes(row.others),
    "failures shown": `${row.shown} of ${row.failures}`,
  };
}
console.table(table);
if (table.pi)
  console.log(`Uncached input: ${(table.sworn["uncached KB"] / table.pi["uncached KB"]).toFixed(2)} of pi's`);
