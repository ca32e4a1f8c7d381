// Times the bash tool through the SDK, beside a bare `bash -c` in the same run. Build first.
import { spawnSync } from "node:child_process";
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { createAgent } from "../dist/lib/index.js";

const top = mkdtempSync("/var/tmp/sworn-bench-");
const cwd = `${top}/project`;
mkdirSync(cwd);
const logs = {
  quiet: (at) => `ok ${at} - the cart adds an item and keeps its total\n`,
  noisy: (at) => `\x1b[31mERROR\x1b[0m worker ${at}: failed to connect\n`,
};
for (const [name, line] of Object.entries(logs)) {
  const block = Array.from({ length: 25_000 }, (_, at) => line(at)).join("");
  writeFileSync(`${cwd}/${name}`, Buffer.alloc(200e6, block));
}

async function median(runs, job) {
  const times = [];
  while (times.length < runs) {
    const start = performance.now();
    await job();
    times.push(performance.now() - start);
  }
  return times.sort((a, b) => a - b)[runs >> 1];
}

// The model is never called.
const env = { PATH: process.env.PATH, HOME: top };
const session = await createAgent({ cwd, env, baseUrl: "http://127.0.0.1:1", model: "none" }).start();
const rows = {};
try {
  for (const [name, command, runs] of [
    ["first command", "echo a", 1],
    ["echo", "echo a", 301],
    ["200 MB, quiet", "cat quiet", 3],
    ["200 MB, all errors", "cat noisy", 3],
  ]) {
    const sworn = await median(runs, async () => {
      const { status, text } = await session.main.call("bash", { command });
      if (status !== "ok") throw new Error(text);
    });
    const durable = command.startsWith("cat") ? `${command} >copy; sync copy` : command;
    const bare = await median(runs, () => spawnSync("bash", ["-c", durable], { cwd, stdio: "ignore" }));
    rows[name] = { "sworn ms": +sworn.toFixed(1), "bare ms": +bare.toFixed(1), ratio: +(sworn / bare).toFixed(2) };
  }
  console.table(rows);
} finally {
  await session.close();
  rmSync(top, { recursive: true });
}
