// Runs the built command in a scratch home, and prints costs at a usual size beside ten times that.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdirSync, mkdtempSync, realpathSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { text } from "node:stream/consumers";
import { fileURLToPath } from "node:url";

export const fromRoot = (path) => fileURLToPath(new URL(`../../${path}`, import.meta.url));
export const median = (values) => values.toSorted((a, b) => a - b)[values.length >> 1];

/** A cost is `{ ms, cpu }`. This makes one out of the same field of several. */
export const combine = (costs, how) => ({ ms: how(costs.map(({ ms }) => ms)), cpu: how(costs.map(({ cpu }) => cpu)) });

export function put(path, content) {
  mkdirSync(dirname(path), { recursive: true });
  writeFileSync(path, content);
}

const root = realpathSync(mkdtempSync(join(tmpdir(), "sworn-bench-")));
process.on("exit", () => rmSync(root, { recursive: true, force: true }));
for (const signal of ["SIGINT", "SIGTERM"]) process.on(signal, () => process.exit(1));

export function newPlace() {
  const home = mkdtempSync(join(root, "home-"));
  const cwd = join(home, "project");
  mkdirSync(cwd);
  return { cwd, env: { PATH: process.env.PATH, HOME: home } };
}

/** `cpu` counts the command and the programs that it waited for. */
export async function sworn(place, ...args) {
  const argv = ["-c", '"$@" && times >&3', "bash", process.execPath, fromRoot("dist/sworn.cjs"), ...args];
  const began = performance.now();
  const child = spawn("bash", argv, { ...place, stdio: ["ignore", "pipe", "pipe", "pipe"] });
  const [[status], output, errors, times] = await Promise.all([once(child, "exit"), ...child.stdio.slice(1).map(text)]);
  const ms = performance.now() - began;
  if (status !== 0) throw new Error(`sworn ${args.join(" ")} failed:\n${output}${errors}`);
  const spent = [...times.matchAll(/(\d+)m([\d.]+)s/g)].slice(2);
  const cpu = spent.reduce((sum, [, minutes, seconds]) => sum + minutes * 60_000 + seconds * 1000, 0);
  return { began, ms, cpu, output };
}

/** `measure(size)` gives a cost for each row's name. */
export async function compare(unit, usual, measure) {
  const [small, large] = [await measure(usual), await measure(usual * 10)];
  const columns = (a, b) => (Number.isNaN(a + b) ? ["", "", ""] : [a, b, b / a].map((value) => value.toFixed(1)));
  const print = (name, cells) =>
    console.log((name.padEnd(46) + cells.map((cell) => `${cell}`.padStart(12)).join("")).trimEnd());
  print(`\n${unit}:`.padEnd(47), [usual, usual * 10, "ratio", `CPU ${usual}`, `CPU ${usual * 10}`, "ratio"]);
  for (const [name, { ms, cpu }] of Object.entries(small))
    print(name, [...columns(ms, large[name].ms), ...columns(cpu, large[name].cpu)]);
}
