// Milliseconds to start and for a step in a large git repository with 200 skills and 5 MCP servers. Build first.
//   node bench/repository.mjs [FILES]
// A step is the time from a reply to the next request, so the model's own time is left out.
import { execFileSync } from "node:child_process";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { scriptedModel } from "../dist/lib/testing.js";
import { combine, compare, fromRoot, median, newPlace, put, sworn } from "./support/command.mjs";

const STEPS = 6;
const CALLS = {
  read: (n) => ({ name: "read", args: { path: `package0/part0/file${n}.js` } }),
  write: (n) => ({ name: "write", args: { path: `note${n}-${Date.now()}.txt`, content: "A note.\n" } }),
  bash: (n) => ({ name: "bash", args: { command: `echo // >> package0/part0/file${n}.js` } }),
};

async function repository(files) {
  const place = newPlace();
  const { cwd, env } = place;
  for (let n = 0; n < files; n++) {
    const path = join(cwd, `package${Math.floor(n / 1000)}`, `part${Math.floor(n / 20)}`, `file${n}.js`);
    put(path, `export const value = ${n % 100};\n`.repeat(1 + (n % 100)));
  }
  for (let n = 0; n < 200; n++) {
    const head = `---\nname: skill-${n}\ndescription: Use it for jobs of kind ${n}, from start to end.\n---\n`;
    put(join(cwd, `.agents/skills/skill-${n}/SKILL.md`), head + "Do one thing, then the next.\n".repeat(80));
  }
  put(join(cwd, ".gitignore"), "dist/\n*.log\n.env*\ncoverage\n");
  const server = { command: process.execPath, args: [fromRoot("test/extensions/server.mjs"), "many"] };
  const mcpServers = Object.fromEntries([..."abcde"].map((name) => [name, server]));
  put(join(env.HOME, ".config/sworn/mcp.json"), JSON.stringify({ mcpServers }));
  for (const command of ["init -q", "add -A", "commit -qm Files"])
    execFileSync("git", `-c user.name=B -c user.email=b@example.com -c gc.auto=0 ${command}`.split(" "), place);
  await sleep(2500); // Files of the last two seconds are always looked at twice.
  return place;
}

async function run(place, call, steps = 0, thinkingMs = 0) {
  const [asked, answered] = [[], []];
  const model = await scriptedModel(async ({ n }) => {
    asked.push(performance.now());
    if (thinkingMs) await sleep(thinkingMs);
    answered.push(performance.now());
    return n < steps ? { calls: [call(n)] } : "Done.";
  });
  const flags = ["--base-url", model.url, "--model", "scripted", "--context-window", "200000", "--json"];
  const cost = await sworn(place, "run", ...flags, "go").finally(model.close);
  if (cost.output.split('"status":"ok"').length <= steps) throw new Error(`A call failed:\n${cost.output}`);
  const [first, ...later] = asked.slice(1).map((time, n) => time - answered[n]);
  return { ...cost, start: asked[0] - cost.began, first, later, end: cost.began + cost.ms - answered.at(-1) };
}

await compare("Files", Number(process.argv[2] ?? 5000), async (files) => {
  const place = await repository(files);
  const rows = { "the first run ever, with one write": await run(place, CALLS.write, 1) };
  const replies = [await run(place), await run(place), await run(place)];
  rows["to the first request"] = { ms: median(replies.map(({ start }) => start)) };
  rows["a run of one reply"] = combine(replies, median);
  for (const thinkingMs of [0, 300]) {
    for (const [name, call] of Object.entries(CALLS)) {
      const { first, later, end, ms, cpu } = await run(place, call, STEPS, thinkingMs);
      const label = `${name}, ${thinkingMs} ms model`;
      rows[`${label}: first step`] = { ms: first };
      rows[`${label}: later step`] = { ms: median(later) };
      rows[`${label}: last reply to exit`] = { ms: end };
      rows[`${label}: all ${STEPS} steps`] = { ms: ms - thinkingMs * (STEPS + 1), cpu };
    }
  }
  return rows;
});
