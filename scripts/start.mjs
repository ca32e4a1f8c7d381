// `npm start`: the demo, or with arguments `sworn run` in the folder where npm was called.
import { spawnSync } from "node:child_process";
import { fileURLToPath } from "node:url";
import "./setup.mjs";

const args = process.argv.slice(2);
const bin = fileURLToPath(new URL("../dist/sworn.cjs", import.meta.url));
const options = { cwd: process.env.INIT_CWD, stdio: "inherit" };
process.exitCode = spawnSync(process.execPath, [bin, args.length ? "run" : "demo", ...args], options).status ?? 1;
