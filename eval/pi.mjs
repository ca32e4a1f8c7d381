// Gives pi the same tasks on a local server that speaks Chat Completions. pi has no sandbox, so run this in a container.
import { spawnSync } from "node:child_process";
import { mkdirSync, writeFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { prepare, workOf } from "./tasks/folder.mjs";
import { tasks } from "./tasks/tasks.mjs";
import { usage } from "./usage.mjs";

const [dir, baseUrl, id, window, cap, seconds = 600] = process.argv.slice(2);
if (!cap) usage("Usage: node eval/pi.mjs NEW-DIR BASE-URL MODEL CONTEXT-WINDOW OUTPUT-CAP [SECONDS-A-TASK]");
prepare(dir);

const home = resolve(dir, "home");
const server = {
  baseUrl,
  api: "openai-completions",
  apiKey: "none",
  models: [{ id, contextWindow: Number(window), maxTokens: Number(cap) }],
};
mkdirSync(join(home, ".pi/agent"), { recursive: true });
writeFileSync(join(home, ".pi/agent/models.json"), JSON.stringify({ providers: { server } }));

for (const task of tasks) {
  console.log(`== ${task.id}`);
  const { error } = spawnSync("pi", ["--provider", "server", "--model", id, "-p", task.prompt], {
    cwd: workOf(dir, task.id),
    env: { ...process.env, HOME: home, PI_OFFLINE: "1" },
    stdio: ["ignore", "inherit", "inherit"],
    timeout: seconds * 1000,
  });
  if (error?.code === "ETIMEDOUT") console.log("Out of time");
  else if (error) throw error;
}
