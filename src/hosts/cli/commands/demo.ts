// Shows the main job on a scratch repository, by running the same commands that a user would.
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import type { Command } from "commander";
import { codeOf, messageOf, SwornError } from "../../../plugin/index.ts";
import { scriptedModel } from "../../../testing/model.ts";
import { agentFrom } from "../flags.ts";
import { print } from "../output.ts";

const TASK = "The test fails. Find the bug and fix it.";
const CHECK = "node --test";
const BUG = "return sorted[middle];";
const FIX = "return sorted.length % 2 ? sorted[middle] : (sorted[middle - 1] + sorted[middle]) / 2;";
const FILES = {
  "median.mjs": `export function median(values) {
  const sorted = [...values].sort((a, b) => a - b);
  const middle = Math.floor(sorted.length / 2);
  ${BUG}
}
`,
  "median.test.mjs": `import assert from "node:assert/strict";
import test from "node:test";
import { median } from "./median.mjs";

test("an odd count", () => assert.equal(median([3, 1, 2]), 2));
test("an even count", () => assert.equal(median([4, 1, 3, 2]), 2.5));
`,
};
const SCRIPT = [
  { calls: [{ name: "bash", args: { command: CHECK } }] },
  { calls: [{ name: "read", args: { path: "median.mjs" } }] },
  { calls: [{ name: "edit", args: { path: "median.mjs", old: BUG, new: FIX } }] },
  "median() ignored the lower middle value of an even count. It now averages the two.",
];

export default function (command: Command): void {
  command
    .description("fix a failing test in a scratch repository, then verify the record")
    .option("--scripted", "use the scripted model even if a real one is set")
    .action(async ({ scripted }: { scripted?: boolean }) => {
      const folder = mkdtempSync(join(tmpdir(), "sworn-demo-"));
      await demo(folder, scripted).finally(() => rmSync(folder, { recursive: true, force: true }));
    });
}

async function demo(folder: string, scripted = false): Promise<void> {
  for (const [name, text] of Object.entries(FILES)) writeFileSync(join(folder, name), text);
  const author = ["-c", "user.name=Sworn demo", "-c", "user.email=demo@example.com", "-c", "commit.gpgsign=false"];
  for (const args of [["init"], ["add", "."], ["commit", "-m", "Add median"]]) {
    execFileSync("git", [...author, ...args], { cwd: folder, stdio: "pipe" });
  }
  const agent = await agentFrom({ cd: folder });
  const real = scripted
    ? undefined
    : await agent.withSeams((seams) => seams.use("model").route(undefined, undefined)).catch(explain);
  const model = real ? undefined : await scriptedModel(SCRIPT);
  print(
    real
      ? `The demo uses your model, ${real.provider}/${real.model}, for at most 12 steps.`
      : "This demo's model is SCRIPTED: it replays four fixed replies. The tools, the sandbox and the record are real.",
  );
  const route = model ? ["--base-url", model.url, "--model", "scripted"] : ["--max-steps", "12"];
  await expectStatus(0, folder, ["run", TASK, "--check", CHECK, ...route]).finally(() => model?.close());
  await expectStatus(0, folder, ["verify"]);

  const { id, location } = await agent.read();
  print("\nNow the same record, with one word of the task changed:");
  writeFileSync(join(folder, "edited.jsonl"), readFileSync(location, "utf8").replace("test fails", "test works"));
  await expectStatus(1, folder, ["verify", "edited.jsonl"]);
  print(`\nThe record verified, and the edited copy was refused. To read it: sworn show ${id}`);
}

function explain(error: unknown): undefined {
  if (codeOf(error) !== "settings") throw error;
  print(`${messageOf(error)}\n`);
}

async function expectStatus(expected: number, cwd: string, args: string[]): Promise<void> {
  print(`\n$ sworn ${args.map((arg) => (arg.includes(" ") ? `"${arg}"` : arg)).join(" ")}`);
  const child = spawn(process.execPath, [process.argv[1] as string, ...args], {
    cwd,
    stdio: ["ignore", "inherit", "inherit"],
  });
  const [status] = await once(child, "exit");
  if (status !== expected)
    throw new SwornError("unavailable", `The demo stopped: sworn ${args[0]} exited with ${status}.`);
}
