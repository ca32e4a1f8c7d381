// The same step, a request and a read, through each interface. Run it after a build.
// The browser is left out unless Chromium is on the PATH. Its time to the first request includes loading the page.
import { spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import { mkdirSync, mkdtempSync, realpathSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { Readable, Writable } from "node:stream";
import { text } from "node:stream/consumers";
import { fileURLToPath } from "node:url";
import * as acp from "@agentclientprotocol/sdk";
import * as pty from "@lydell/node-pty";
import { chromium } from "playwright-core";
import { scriptedModel } from "../dist/lib/testing.js";

const [USUAL, ROUNDS] = [30, 3];
const ANSWER = "Finished.";
const fromRoot = (path) => fileURLToPath(new URL(`../${path}`, import.meta.url));
const BIN = fromRoot("dist/sworn.cjs");
const root = realpathSync(mkdtempSync(join(tmpdir(), "sworn-bench-")));
const cwd = join(root, "project");
const env = { PATH: process.env.PATH, HOME: root, PYTHONPATH: fromRoot("python/src") };
for (const folder of [cwd, join(root, ".config/sworn")]) mkdirSync(folder, { recursive: true });
for (let n = 0; n < USUAL * 10; n++) writeFileSync(join(cwd, `${n}.txt`), `Line ${n} of a small file.\n`.repeat(8));

/** Each client is a new process that hears every update. `drive` gives the reason for which its turn ended. */
async function using(argv, drive = async (child) => (await text(child.stdout)).trim()) {
  const child = spawn(argv[0], argv.slice(1), { cwd, env, stdio: ["pipe", "pipe", "inherit"] });
  const [reason] = await Promise.all([drive(child).finally(() => child.stdin.end()), once(child, "exit")]);
  if (reason !== "done" && reason !== "end_turn") throw new Error(`${argv[0]} ended as "${reason}"`);
}

const SDK = `import { createAgent } from ${JSON.stringify(fromRoot("dist/lib/index.js"))};
for await (const { result } of createAgent().stream("go")) if (result) console.log(result.reason);`;
const PYTHON = `import sys, sworn\nprint(list(sworn.Agent(command=sys.argv[1:]).stream("go"))[-1].result.reason)`;

const interfaces = {
  SDK: () => using([process.execPath, "--input-type=module", "-e", SDK]),
  RPC: () =>
    using([process.execPath, BIN, "rpc"], async ({ stdin, stdout }) => {
      const send = (method, params) =>
        stdin.write(`${JSON.stringify({ jsonrpc: "2.0", id: method, method, params })}\n`);
      send("start");
      for await (const line of createInterface(stdout)) {
        const { id, result } = JSON.parse(line);
        if (id === "start") send("watch", { session: result.session });
        if (id === "start") send("send", { session: result.session, text: "go" });
        if (id === "send") return result.reason;
      }
    }),
  Python: () => using(["python3", "-c", PYTHON, process.execPath, BIN]),
  ACP: () =>
    using([process.execPath, BIN, "acp"], async ({ stdin, stdout }) => {
      const client = acp.client().onNotification("session/update", () => {});
      const { agent } = client.connect(acp.ndJsonStream(Writable.toWeb(stdin), Readable.toWeb(stdout)));
      await agent.request("initialize", { protocolVersion: 1 });
      const { sessionId } = await agent.request("session/new", { cwd, mcpServers: [] });
      return (await agent.request("session/prompt", { sessionId, prompt: [{ type: "text", text: "go" }] })).stopReason;
    }),
  async terminal() {
    const options = { cols: 120, rows: 40, cwd, env: { ...env, LANG: "C.UTF-8" } };
    const terminal = pty.spawn(process.execPath, [BIN, "chat", "go"], options);
    let screen = "";
    terminal.onData((data) => {
      screen = screen.slice(-2000) + data;
      if (screen.includes(ANSWER)) terminal.kill();
    });
    await new Promise((exited) => terminal.onExit(exited));
    if (!screen.includes(ANSWER)) throw new Error(`The terminal ended with:\n${screen}`);
  },
};

const executablePath = spawnSync("sh", ["-c", "command -v chromium"], { encoding: "utf8" }).stdout.trim();
const browser =
  executablePath && (await chromium.launch({ executablePath, args: ["--disable-gpu", "--disable-quic"] }));
if (browser)
  interfaces.browser = async () => {
    const server = spawn(process.execPath, [BIN, "web", "--no-open"], {
      cwd,
      env,
      stdio: ["ignore", "pipe", "ignore"],
    });
    const page = await browser.newPage();
    try {
      await page.goto(String(await once(server.stdout, "data")).trim());
      await page.getByLabel("Message").fill("go");
      await page.getByLabel("Message").press("Enter");
      await page.locator(".summary").waitFor({ timeout: 120_000 });
    } finally {
      server.kill();
      await Promise.all([once(server, "exit"), page.close()]);
    }
  };

/** Milliseconds to the first request, and for each step after it, as the model sees them. */
async function time(run, steps) {
  const times = [];
  const model = await scriptedModel(({ n }) => {
    times.push(performance.now());
    return n < steps ? { text: "Reading.", calls: [{ name: "read", args: { path: `${n}.txt` } }] } : ANSWER;
  });
  const settings = { baseUrl: model.url, model: "scripted", contextWindow: 10_000_000 };
  writeFileSync(join(root, ".config/sworn/config.jsonc"), JSON.stringify(settings));
  const began = performance.now();
  await run().finally(() => model.close());
  return { start: times[0] - began, step: (times[steps] - times[0]) / steps };
}

const best = {};
try {
  for (let round = 0; round < ROUNDS; round++) {
    for (const [name, run] of Object.entries(interfaces)) {
      const [usual, long] = [await time(run, USUAL), await time(run, USUAL * 10)];
      const figures = [Math.min(usual.start, long.start), usual.step, long.step];
      best[name] = figures.map((ms, at) => Math.min(ms, best[name]?.[at] ?? ms));
    }
  }
} finally {
  if (browser) await browser.close();
  rmSync(root, { recursive: true, force: true });
}
const row = (cells) =>
  console.log(
    cells
      .map((cell) => cell.padEnd(22))
      .join("")
      .trimEnd(),
  );
row([`best of ${ROUNDS}, ms`, "to first request", `a step of ${USUAL}`, `a step of ${USUAL * 10}`]);
for (const [name, figures] of Object.entries(best))
  row([name, ...figures.map((ms, at) => `${ms.toFixed(1)} (${(ms / best.SDK[at]).toFixed(2)} × SDK)`)]);
