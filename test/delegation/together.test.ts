// Delegation beside the other features: rules, jobs, undo, checks, plan mode and torn records.
import { existsSync, readdirSync, readFileSync, truncateSync } from "node:fs";
import { expect, test } from "vitest";
import { bash, bodies, call, scratch } from "../support/index.ts";
import { cast, crash, echo, expectVerified, hangOnce } from "./support.ts";

const agent = (args: any) => call("agent", args);
const write = (path: string) => call("write", { path, content: path });
const workflow = (script: string) => call("workflow", { script });
const all = ({ results }) => results.join("\n");

test("the first request, with every default tool, is at most 4,000 bytes in a folder with a long name", async () => {
  const box = scratch();
  const folder = "a-long-name/".repeat(20);
  box.write(`${folder}a.txt`, "x");
  box.commit();
  const model = await box.model([]);
  await box.run("-C", folder, "Do the task.");
  expect(String(model.requests[0].raw)).toContain(folder.slice(0, -1));
  expect(model.requests[0].raw.length).toBeLessThanOrEqual(4000);
});

test.each([
  ["deny", ".env", false],
  ["deny", "**/.env", false],
  ["ask", "ROOT/project/.env", false],
  ["deny", "ROOT/*/.env", false],
  ["deny", "~/private", true],
])("no worktree gets a child past the rule %s read(%s)", async (kind, pattern, isAllowed) => {
  const box = scratch({ ".env": "marmalade" });
  box.commit();
  await box.model(
    cast({ main: [agent({ task: "@a", worktree: true }), echo], a: [call("read", { path: ".env" }), echo] }),
  );
  const permissions = { [kind]: [`read(${pattern.replace("ROOT", box.root)})`] };
  expect((await box.agent({ permissions }).run("go")).text).toContain(isAllowed ? "marmalade" : "would not hold");
});

test("a worktree that was put away works again for a later message, and undo leaves its branch alone", async () => {
  const box = scratch({ "a.txt": "x" });
  box.commit();
  const again = () => agent({ child: bodies(session, "result").at(-1).details.child, task: "@b" });
  await box.model(
    cast({
      main: [write("own"), agent({ task: "@a", worktree: true }), again, echo],
      a: [bash("echo 1 > one")],
      b: [bash("cat one > two"), echo],
    }),
  );
  const session = await box.start();
  const { text } = await session.send("go");
  expect(await session.command("/undo")).toMatch(/^Undid the changes to 1 file: own\n/);
  expect(box.git("show", `${/git merge (\S+)/.exec(text)?.[1]}:two`), text).toBe("1");
});

test("a worktree child's jobs end before its folder is put away", async () => {
  const box = scratch({ "a.txt": "x" });
  box.commit();
  const job = call("bash", { command: "sleep 60", background: true });
  await box.model(cast({ main: [agent({ task: "@a", worktree: true })], a: [job] }));
  const session = await box.start();
  await session.send("go");
  const kinds = session.state.events.map(({ kind }) => kind).filter((kind) => /jobs.end|agents.done/.test(kind));
  expect(kinds).toEqual(["jobs.end", "agents.done"]);
});

test("a worktree can be made from a folder that no commit has", async () => {
  const box = scratch();
  box.commit();
  box.write("new/a.txt", "x");
  await box.model(cast({ main: [agent({ task: "@a", worktree: true }), echo], a: [bash("touch made")] }));
  expect((await box.agent({ cwd: box.path("new") }).run("go")).text).toContain("new/made");
});

test("a worktree's work is never committed to another repository that its links name", async () => {
  const [box, other] = [scratch({ "a.txt": "x" }), scratch({ "b.txt": "y" })];
  box.commit();
  const head = other.commit();
  const relink = `touch made; own=$(git rev-parse --git-dir); echo ${other.cwd}/.git > $own/commondir; echo "gitdir: ${other.cwd}/.git" > .git`;
  await box.model(cast({ main: [agent({ task: "@a", worktree: true }), echo], a: [bash(relink), echo] }));
  expect((await box.agent().run("go")).text).toContain("git merge");
  expect([other.git("rev-list", "--all"), other.git("status", "--porcelain")]).toEqual([head, ""]);
});

test("a worktree with a repository in it is kept, and its branch is still named", async () => {
  const box = scratch();
  box.commit();
  const work = bash(
    "git init -q sub; git -C sub -c user.name=A -c user.email=a@example.com commit -qm x --allow-empty",
  );
  await box.model(cast({ main: [agent({ task: "@a", worktree: true }), echo], a: [work] }));
  expect((await box.agent().run("go")).text).toMatch(/git merge.*The folder remains/s);
  expect(box.git("worktree", "list")).toContain("locked");
});

test.each([
  ["new.key", /filters apply to new.key\./, "Files"],
  ["old.key", /filters apply to old.key\./, "Files"],
  ["plain", /git merge/, "@a"],
])("a worktree's %s is committed only if no git filter applies to it", async (name, report, subject) => {
  const box = scratch({ ".gitattributes": "*.key filter=crypt\n", "old.key": "x" });
  box.commit();
  await box.model(cast({ main: [agent({ task: "@a", worktree: true }), echo], a: [bash(`echo y >> ${name}`)] }));
  expect((await box.agent().run("go")).text).toMatch(report);
  expect(box.git("branch", "--list", "sworn/*", "--format=%(subject)")).toBe(subject);
});

test("a named agent that may not use bash has no terminal either", async () => {
  const box = scratch({ ".claude/agents/a.md": "---\ndisallowedTools: Bash\n---\nReview." });
  const tries = [call("terminal", { command: "touch made" }), echo];
  await box.model(cast({ main: [agent({ task: "@a", type: "a" }), echo], a: tries }));
  expect((await box.agent().run("go")).text).toContain('Unknown tool "terminal"');
});

test("a child sees nothing of its parent's jobs", async () => {
  const box = scratch();
  const job = call("bash", { command: "sleep 60 # marmalade", background: true });
  const looks = [{ action: "list" }, { job: 1 }, { job: 9 }].map((args) => call("jobs", args));
  await box.model(cast({ main: [job, agent({ task: "@a" }), echo], a: [...looks, all] }));
  const { text } = await box.agent().run("go");
  expect(text).toMatch(/There are no jobs.*You have no job 1/s);
  expect(text).not.toContain("marmalade");
});

test("a message cannot make a child read-only, and does not pretend to", async () => {
  const box = scratch();
  const again = () => agent({ child: bodies(session, "result")[0].details.child, task: "@b", readOnly: true });
  await box.model(cast({ main: [agent({ task: "@a" }), again, echo], a: [], b: [write("made")] }));
  const session = await box.start();
  expect((await session.send("go")).text).toContain("Start a new subagent");
  expect(existsSync(box.path("made"))).toBe(false);
});

test("--check runs once, after every background child", async () => {
  const box = scratch();
  const calls = ["a", "b"].map((name) => ({ name: "agent", args: { task: `@${name}`, background: true } }));
  await box.model(cast({ main: [{ calls }], a: [write("a")], b: [bash("sleep 0.3"), write("b")] }));
  expect(await box.run("--check", "echo ran >> log; cat a b", "go")).toMatchObject({ code: 0 });
  expect(box.read("log")).toBe("ran\n");
});

test("in plan mode a workflow, and its children, change nothing", async () => {
  const box = scratch({ "a.txt": "x" });
  const script = `await Promise.allSettled([
    tools.write({ path: "b", content: "" }), tools.bash({ command: "touch c" }), agent("@a"),
    tools.bash({ command: "touch d", background: true }), tools.terminal({ command: "touch e" }),
    tools.use({ tool: "schedule", args: { when: "in 1h", prompt: "later" } })]);
    return tools.bash({ command: "ls" })`;
  await box.model(cast({ main: [workflow(script), echo], a: [write("f"), bash("touch g")] }));
  expect((await box.agent({ plan: true }).run("go")).text).toMatch(/^a.txt\n\[/);
  expect(readdirSync(box.cwd)).toEqual(["a.txt"]);
});

test("after a torn commit a workflow is not run again, and its child's work is still put away", async () => {
  const box = scratch({ "a.txt": "x" });
  box.commit();
  const step = hangOnce("late");
  const script = 'await tools.bash({ command: "echo once >> log" }); await agent("@a", { worktree: true })';
  const model = await box.model(cast({ main: [workflow(script)], a: [write("made"), step] }));
  await crash(box.run("go"), () => step.reached);
  truncateSync(box.recordPath(), readFileSync(box.recordPath()).length - 20);
  expect((await box.run("--continue")).code).toBe(0);
  expect(box.read("log")).toBe("once\n");
  const told = String(model.requests.at(-1).raw);
  expect(told).toContain("it was not run again");
  expect(box.git("show", `${/git merge ([\w/.-]+)/.exec(told)?.[1]}:made`)).toBe("made");
  await expectVerified(box);
});
