// Times the terminal interface on a real pseudo-terminal: from launch to the echo of a key, and a key's echo while a
// reply streams into a long session. Build first.
//
//     node bench/tui.mjs [--pi PATH-TO-PI] [--steps 5000] [--runs 9]
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { fileURLToPath } from "node:url";
import { parseArgs } from "node:util";
import { spawn } from "@lydell/node-pty";
import { createAgent } from "../dist/lib/index.js";

const text = { type: "string" };
const { pi, steps = 5000, runs = 9 } = parseArgs({ options: { pi: text, steps: text, runs: text } }).values;
const SWORN = fileURLToPath(new URL("../dist/sworn.cjs", import.meta.url));
const PASTE_MODE = "\x1b[?2004h";
const KEYS = 300;
const REPLY =
  "## Findings\n\nThe **parser** reads `input` twice, which is slow on a large file, and the second pass finds nothing new.\n\n" +
  "```ts\nexport function parse(input: string): Node[] {\n  const nodes = tokens(input).map((token) => nodeOf(token)); // once\n" +
  "  return nodes;\n}\n```\n\n- It is simpler.\n- It is faster.\n\n| File | Lines |\n|---|---|\n| parse.ts | 120 |\n\n";

const root = mkdtempSync(join(tmpdir(), "sworn-bench-"));
const [home, cwd] = [join(root, "home"), join(root, "project")];
for (const folder of [home, cwd]) mkdirSync(folder);
const env = { PATH: process.env.PATH, HOME: home, LANG: "C.UTF-8" };

const frame = (delta, finish_reason = null) =>
  `data: ${JSON.stringify({ choices: [{ index: 0, delta, finish_reason }] })}\n\n`;
/** Streams markdown for ever, at about 1,000 tokens a second. */
const server = createServer((request, response) =>
  request.resume().on("end", () => {
    if (request.method !== "POST") return response.writeHead(404).end();
    response.writeHead(200, { "content-type": "text/event-stream" });
    let at = 0;
    const timer = setInterval(() => {
      response.write(frame({ content: (REPLY + REPLY).slice(at, at + 20) }));
      at = (at + 20) % REPLY.length;
    }, 5);
    response.on("close", () => clearInterval(timer));
  }),
);
await new Promise((resolve) => server.listen(0, "127.0.0.1", resolve));
const baseUrl = `http://127.0.0.1:${server.address().port}/v1`;
const flags = ["--base-url", baseUrl, "--model", "bench", "--context-window", "100000000"];

function launch(args, moreEnv) {
  const began = performance.now();
  const pty = spawn(process.execPath, args, { cols: 120, rows: 40, cwd, env: { ...env, ...moreEnv } });
  const exited = new Promise((resolve) => pty.onExit(resolve));
  const until = (wanted) =>
    new Promise((resolve, reject) => {
      let seen = "";
      const timer = setTimeout(() => reject(new Error(`Never saw ${JSON.stringify(wanted)} after:\n${seen}`)), 60_000);
      const listener = pty.onData((data) => {
        seen = seen.slice(-2000) + data;
        if (!seen.includes(wanted)) return;
        listener.dispose();
        clearTimeout(timer);
        resolve();
      });
    });
  async function echo(key) {
    const pressed = performance.now();
    pty.write(key);
    await until(key);
    return performance.now() - pressed;
  }
  /** Before raw mode, the terminal itself would echo the key. */
  const ready = until(PASTE_MODE)
    .then(() => echo("§"))
    .then(() => performance.now() - began);
  return { pty, exited, until, echo, ready };
}

async function startUp(args, moreEnv) {
  const { pty, exited, ready } = launch(args, moreEnv);
  const ms = await ready;
  // A program may fill its caches when it leaves in good order.
  await sleep(300);
  pty.write("\x15\x04");
  await Promise.race([exited, sleep(2000).then(() => pty.kill("SIGKILL"))]);
  return ms;
}

/** The steps are appended directly, since running them would take far longer than the measure. */
async function longSession(count) {
  const session = await createAgent({ cwd, env, baseUrl, model: "bench", contextWindow: 1e8 }).start();
  const append = (kind, body) => session.main.append({ kind, body });
  append("route", await session.main.chosenRoute());
  for (let step = 0; step < count; step++) {
    if (step % 50 === 0)
      append("admit", { messages: [append("message", { text: `Task ${step}`, mode: "steer" }).seq] });
    append("request", { digest: "", bytes: 0, textBytes: 0, images: 0 });
    const last = step % 50 === 49 || step === count - 1;
    const call = { type: "call", name: "bash", args: JSON.stringify({ command: `make step${step}` }) };
    const { seq } = append("reply", { parts: [last ? { type: "text", text: REPLY } : call], stop: "end" });
    if (last) append("end", { reason: "done" });
    else
      append("result", { call: `${seq}.0`, status: "ok", text: `Compiling unit ${step} of the project\n`.repeat(10) });
  }
  await session.close();
  return session.id;
}

async function whileStreaming(count) {
  const { pty, exited, until, echo, ready } = launch([SWORN, ...flags, "--session", await longSession(count)]);
  const opened = await ready;
  pty.write("\r");
  await until("Answering");
  const times = [];
  for (let key = 0; key < KEYS; key++) {
    times.push(await echo(String.fromCharCode(0x100 + key)));
    await sleep(10 + (key % 7) * 3);
  }
  pty.kill("SIGTERM");
  await exited;
  return { opened, times };
}

const percentile = (values, share) => values.toSorted((a, b) => a - b)[Math.ceil(values.length * share) - 1];
const ms = (value) => `${value.toFixed(1)} ms`;

try {
  const programs = { sworn: () => startUp([SWORN, ...flags]) };
  if (pi) {
    const providers = { bench: { baseUrl, api: "openai-completions", apiKey: "none", models: [{ id: "bench" }] } };
    mkdirSync(join(home, ".pi/agent"), { recursive: true });
    writeFileSync(join(home, ".pi/agent/models.json"), JSON.stringify({ providers }));
    programs.pi = () => startUp([pi, "--provider", "bench", "--model", "bench"], { PI_OFFLINE: "1" });
  }
  const starts = Object.fromEntries(Object.keys(programs).map((name) => [name, []]));
  // The first round only warms caches.
  for (let run = 0; run <= Number(runs); run++) {
    for (const [name, start] of Object.entries(programs)) starts[name].push(await start());
  }
  const median = (name) => percentile(starts[name].slice(1), 0.5);
  for (const name of Object.keys(starts)) console.log(`launch to input, ${name}: ${ms(median(name))}`);
  if (pi) console.log(`sworn / pi: ${(median("sworn") / median("pi")).toFixed(2)}`);
  const rows = {};
  for (const count of [10, Number(steps)]) {
    const { opened, times } = await whileStreaming(count);
    const [median, p99, worst] = [0.5, 0.99, 1].map((share) => ms(percentile(times, share)));
    rows[`${count} steps`] = {
      "launch to input": ms(opened),
      "echo, median": median,
      "echo, 99%": p99,
      "echo, worst": worst,
    };
  }
  console.table(rows);
} finally {
  server.close();
  server.closeAllConnections();
  rmSync(root, { recursive: true, force: true });
}
