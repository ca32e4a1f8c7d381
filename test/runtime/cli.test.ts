import { execFile } from "node:child_process";
import { readdirSync, readFileSync } from "node:fs";
import { promisify } from "node:util";
import { expect, test } from "vitest";
import { VERSION } from "../../src/index.ts";
import { BIN, bash, bodies, call, scratch } from "../support/index.ts";

test("the answer goes to stdout as text, progress to stderr, and stdin joins the prompt", async () => {
  const box = scratch({ "a.txt": "ATTACHED", "b.txt": "UNASKED" });
  const model = await box.model([bash("echo hi"), "\x1b]0;title\x07red \x1b[31manswer"]);
  const run = await box.sworn(["-p", "see @a.txt", "--base-url", model.url, "-m", "scripted"], {
    input: "\ufeffPIPED @b.txt",
  });
  expect(run).toMatchObject({ code: 0, stdout: "red answer\n", stderr: expect.stringContaining("→ bash echo hi") });
  expect(["ATTACHED", "PIPED", "UNASKED"].map((text) => model.requests[0].raw.includes(text))).toEqual([
    true,
    true,
    false,
  ]);
});

test("--json prints every event, then a summary that names the harness", async () => {
  const box = scratch();
  await box.model(["hello"]);
  const lines = (await box.run("go", "--json")).stdout
    .trim()
    .split("\n")
    .map((line) => JSON.parse(line));
  const summary = lines.pop();
  expect(lines.map(({ seq }) => seq)).toEqual([...Array(summary.size).keys()]);
  expect(summary).toMatchObject({
    reason: "done",
    text: "hello",
    harness: VERSION,
    profile: "default",
    model: "custom/scripted",
  });
  expect(readFileSync(box.recordPath(), "utf8")).toContain(summary.root);
});

test("SIGINT exits with 130, and --continue alone finishes the turn", async () => {
  const box = scratch();
  const model = await box.model([{ hang: true }, "finished"]);
  const run = box.run("go");
  await expect.poll(() => model.requests.length).toBe(1);
  run.child.kill("SIGINT");
  expect((await run).code).toBe(130);
  expect(await box.sworn(["run", "--continue"])).toMatchObject({ code: 0, stdout: "finished\n" });
});

test.each([
  [["run"], "There is no task"],
  [["run", "go"], "API_KEY"],
  [["run", "go", "--modle", "x"], "unknown option"],
  [["run", "--continue"], "There is no session"],
  [["run", "go", "--budget", "lots"], "not an amount of dollars"],
  [["run", "/nonsense"], "no command /nonsense"],
  [["verfy"], "Did you mean verify"],
])("wrong usage exits with 2: %j", async (args, cause) => {
  expect(await scratch().sworn(args)).toMatchObject({ code: 2, stderr: expect.stringContaining(cause) });
});

test("the record names the base commit, loose or packed", async () => {
  const box = scratch({ "sub/file": "" });
  const head = box.commit();
  expect(bodies(await box.start(), "session")[0].baseCommit).toBe(head);
  box.git("pack-refs", "--all");
  box.git("worktree", "add", "../other");
  expect(bodies(await box.start({ cwd: box.path("../other/sub") }), "session")[0].baseCommit).toBe(head);
});

test("with no key, the demo says how to connect a model, fixes the test and refuses an edited record", async () => {
  const { code, stdout } = await scratch().sworn(["demo"]);
  expect(stdout).toMatch(/API_KEY[\s\S]*SCRIPTED[\s\S]*the edited copy was refused/);
  expect(code).toBe(0);
});

test("the version in the record is the package's", () => {
  expect(JSON.parse(readFileSync("package.json", "utf8")).version).toBe(VERSION);
});

test("a check runs even when there is nothing left to continue", async () => {
  const box = scratch();
  await box.model(() => "done");
  await box.run("go");
  expect((await box.run("--continue", "--check", "false")).code).toBe(1);
});

test("a run that waits for what cannot happen does not exit with 0", async () => {
  const stuck =
    'export default { name: "stuck", setup: () => ({ hooks: { beforeEnd: () => new Promise(() => {}) } }) };';
  const box = scratch({ "~/.config/sworn/plugins/stuck.mjs": stuck });
  await box.model(() => "done");
  expect(await box.run("go")).toMatchObject({ code: 1, stderr: expect.stringContaining("Stopped early") });
});

test("output that the disk cannot take leaves no file, and the run says why and goes on", async () => {
  const box = scratch();
  const model = await box.model([call("bash", { command: "seq 1000000" }), call("read", {}), "done"]);
  const run = [process.execPath, BIN, "run", "--base-url", model.url, "--model", "scripted", "go"];
  const limited = ["-c", `trap '' XFSZ; ulimit -f 1000; exec "$@" </dev/null`, "bash", ...run];
  const { stderr } = await promisify(execFile)("bash", limited, { cwd: box.cwd, env: box.env });
  expect(stderr).toMatch(/error: Cannot store data in .*Free some disk space/);
  expect(stderr).toMatch(/error: Invalid arguments for read/);
  expect(readdirSync(box.recordPath().replace(/\.jsonl$/, "/output"))).not.toContainEqual(
    expect.stringMatching(/\.txt$/),
  );
});

test("a session that goes on in another folder says so, to the user and to the model", async () => {
  const box = scratch({ "other/a.txt": "" });
  const model = await box.model(() => "Done.");
  const first = await box.start({ cwd: box.path("other") });
  await first.send("one");
  await first.close();
  const { stderr } = await box.run("--session", first.id, "two");
  expect(stderr).toContain(`This session began in ${box.path("other")}. It now works in ${box.cwd}.`);
  expect(model.requests[1].body.messages.at(-1).content).toContain(`Working folder: ${box.cwd}\n`);
});
