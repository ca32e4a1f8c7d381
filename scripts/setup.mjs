// Makes a fresh clone ready: installs the locked packages if they are not there, then builds.
import { execFileSync } from "node:child_process";
import { statSync } from "node:fs";
import { fileURLToPath } from "node:url";

const cwd = fileURLToPath(new URL("..", import.meta.url));
const modified = (path) => statSync(`${cwd}/${path}`, { throwIfNoEntry: false })?.mtimeMs ?? 0;
const run = (program, ...args) => execFileSync(program, args, { cwd, stdio: ["ignore", 2, 2] });

// npm writes the two lock files moments apart, in either order.
if (modified("node_modules/.package-lock.json") + 5_000 < modified("package-lock.json")) {
  run("npm", "ci", "--ignore-scripts", "--include=dev", "--loglevel=error", "--no-audit", "--no-fund");
}
run(process.execPath, "scripts/build.mjs");
