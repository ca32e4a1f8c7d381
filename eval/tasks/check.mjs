// node check.mjs EXPECTED.json, in a task's folder. The model's code runs only in child processes, so exiting early is no pass.
import { spawnSync } from "node:child_process";
import { readFileSync } from "node:fs";

for (const [command, expected] of JSON.parse(readFileSync(process.argv[2], "utf8"))) {
  const { status, stdout, stderr } = spawnSync("sh", ["-c", command], { encoding: "utf8", timeout: 30_000 });
  if (status === 0 && stdout.trim() === expected) continue;
  console.log(`This gave a wrong result, with status ${status}: ${command}\n${(stdout + stderr).slice(0, 400)}`);
  process.exit(1);
}
