// `npm run bench [NAME...]`: runs the benchmarks in this folder one after another. Each says at its top what it times.
import { spawnSync } from "node:child_process";
import { readdirSync } from "node:fs";
import { fileURLToPath } from "node:url";

const folder = fileURLToPath(new URL(".", import.meta.url));
const all = readdirSync(folder).flatMap((file) =>
  file !== "all.mjs" && file.endsWith(".mjs") ? file.slice(0, -4) : [],
);
const wanted = process.argv.slice(2);
const unknown = wanted.find((name) => !all.includes(name));
if (unknown) {
  console.error(`There is no benchmark ${unknown}. Choose from: ${all.join(", ")}.`);
  process.exit(2);
}
for (const name of wanted.length ? wanted : all) {
  console.log(`\n== ${name}`);
  if (spawnSync(process.execPath, [`${folder}${name}.mjs`], { stdio: "inherit" }).status !== 0) process.exitCode = 1;
}
