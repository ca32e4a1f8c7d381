// What a label policy adds to a step, in a small repository and in larger ones. Build first.
//   node bench/provenance.mjs [FILES...]
import { execFileSync } from "node:child_process";
import { mkdirSync, mkdtempSync, realpathSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { createAgent } from "../dist/lib/index.js";

const route = { provider: "bench", model: "m", api: "chat", baseUrl: "http://bench", contextWindow: 1e6, quirks: {} };
const models = { name: "models", setup: () => ({ provides: { model: { route: async () => route } } }) };
const labels = { paths: { "customers/**": ["customer"] }, sinks: { model: ["customer"] } };

function repository(cwd, files) {
  for (let n = 0; n < files; n++) {
    const folder = join(cwd, n % 100 ? `src/${Math.floor(n / 50)}` : "customers");
    mkdirSync(folder, { recursive: true });
    writeFileSync(join(folder, `${n}.txt`), `File ${n}\n`.repeat(40));
  }
  const identity = ["-c", "user.name=B", "-c", "user.email=b@example.com", "-c", "gc.auto=0"];
  for (const args of ["init -q", "add -A", "commit -qm Files", "gc -q"])
    execFileSync("git", [...identity, ...args.split(" ")], { cwd });
}

async function measure(cwd, home, settings, takesLabel) {
  const session = await createAgent({
    cwd,
    env: { ...process.env, HOME: home },
    plugins: [models],
    ...settings,
  }).start();
  async function time(tool, args) {
    const began = performance.now();
    const { status, text } = await session.main.call(tool, args);
    if (status !== "ok") throw new Error(text);
    return performance.now() - began;
  }
  async function median(tool, args) {
    const times = [];
    for (let run = 0; run < 9; run++) times.push(await time(tool, args));
    return times.sort((a, b) => a - b)[4];
  }
  if (takesLabel) await time("read", { path: "customers/0.txt" });
  const command = { command: "true" };
  const times = [
    await time("bash", command),
    await median("bash", command),
    await median("read", { path: "src/0/1.txt" }),
  ];
  await session.close();
  return times.map((ms) => Number(ms.toFixed(1)));
}

const rows = [];
for (const files of process.argv.length > 2 ? process.argv.slice(2).map(Number) : [2_000, 20_000]) {
  const root = realpathSync(mkdtempSync(join(tmpdir(), "sworn-bench-")));
  const [cwd, home] = [join(root, "project"), join(root, "home")];
  repository(cwd, files);
  for (const [state, settings, takesLabel] of [
    ["no policy", {}],
    ["paths hidden", { labels }],
    ["label held", { labels }, true],
  ]) {
    const [first, command, read] = await measure(cwd, home, settings, takesLabel);
    rows.push({ files, state, "first command, ms": first, "command, ms": command, "read, ms": read });
  }
  rmSync(root, { recursive: true, force: true });
}
console.table(rows);
