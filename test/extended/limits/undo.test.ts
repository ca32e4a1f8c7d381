// The limits of prompts, notes, undo and versions.
import { spawn } from "node:child_process";
import * as fs from "node:fs";
import { text } from "node:stream/consumers";
import { expect, onTestFinished, test, vi } from "vitest";
import { BIN, bash, call } from "../../support/index.ts";
import { HEAVY, MB, passEach, scratch, times } from "./support.ts";

const write = (path: string, content = "new") => call("write", { path, content });
const filesOf = <T>(count: number, make: (n: number) => [string, T]) => Object.fromEntries(times(count, make));
const systemOf = ({ body }): string => body.messages[0].content;

passEach({
  "a workspace of over 1 GB": () => ({
    files: filesOf(129, (n) => [`part${n}`, 8 * MB]),
    reply: write("a"),
    says: "Undo covers write and edit there, but not commands",
  }),
  "a query of over 500 characters": () => ({
    reply: call("recall", { query: "q".repeat(501) }),
    says: "500 characters",
  }),
});

test("in a workspace of over 200,000 files, a write is undone and a command is said not to be", HEAVY, async () => {
  const box = scratch();
  // Links cost the file system no inode, so they are quicker to make and remove.
  for (let folder = 0; folder < 100; folder++) {
    box.write(`${folder}/first`, "");
    for (let n = 0; n < 2_000; n++) fs.linkSync(box.path(`${folder}/first`), box.path(`${folder}/${n}`));
  }
  await box.model([write("a"), bash("touch b")]);
  expect((await box.run("go")).stderr).toContain("it holds over 200,000 files");
  const said = "Undid only part of the turn, the changes to 1 file: a\nNot covered by undo: **";
  expect(await box.sworn(["undo"])).toMatchObject({ code: 1, stdout: expect.stringContaining(said) });
});

test.each([
  ["1,000 files", filesOf(1_000, (n) => [`f${n}`, ""]), false],
  ["1,001 files", filesOf(1_001, (n) => [`f${n}`, ""]), true],
  ["35 MB", filesOf(5, (n) => [`f${n}`, "x".repeat(7 * MB)]), true],
])("a remote workspace of %s", async (_, files, isOver) => {
  const box = scratch();
  await box.model([write("f0")]);
  const session = await box.start({ workspace: { type: "memory", files } });
  const notices: string[] = [];
  session.watch((update) => update.type === "notice" && notices.push(update.text));
  await session.send("go");
  expect(notices.join().includes("it holds over 1,000 files or 32 MB")).toBe(isOver);
  expect(await session.find("changes").undo()).toMatchObject({ restored: ["f0"], kept: [] });
});

test("files of up to 64 MB are undone while 128 MB holds them, a small one first, and the others are named", async () => {
  const sizes = { fits: 64 * MB, crowded: 64 * MB, over: 64 * MB + 1 };
  const box = scratch({ ".gitignore": ".env", "deep/.env": "old", fits: "", "deep/crowded": "", over: "" });
  const paths = ["fits", "deep/crowded", "over"];
  for (const [at, size] of Object.values(sizes).entries()) fs.truncateSync(box.path(paths[at]), size);
  await box.model([bash(`rm deep/.env ${paths.join(" ")}`)]);
  expect((await box.run("go")).stderr).toContain("Not covered by undo: over, deep/crowded");
  expect(await box.sworn(["undo"])).toMatchObject({ code: 1 });
  expect([fs.statSync(box.path("fits")).size, box.read("deep/.env")]).toEqual([sizes.fits, "old"]);
});

test("a file of over 1 MB gets a version with no copy", async () => {
  const box = scratch({ "AGENTS.md": "x".repeat(MB), "CLAUDE.md": "x".repeat(MB + 1) });
  await box.model([bash("echo new | tee AGENTS.md CLAUDE.md")]);
  await box.run("go");
  expect(await box.sworn(["versions", "rollback", "1"])).toMatchObject({ code: 0 });
  expect((await box.sworn(["versions", "rollback", "2"])).stderr).toContain("over 1 MB");
  expect([box.read("AGENTS.md").length, box.read("CLAUDE.md")]).toEqual([MB, "new\n"]);
});

test("past 5,000 watched files the user is told, and those that fall out of view are not taken for deleted", async () => {
  const skill = ".agents/skills/big";
  const box = scratch({ [`${skill}/SKILL.md`]: "Big", ...filesOf(5_000, (n) => [`${skill}/${n}.txt`, ""]) });
  await box.model([write("AGENTS.md")]);
  expect((await box.run("go")).stderr).toContain("There are over 5000 files of skills");
  expect((await box.sworn(["versions"])).stdout.trim().split("\n")).toEqual([expect.stringContaining("AGENTS.md")]);
});

test("the prompt lists the 50 newest notes, and the tool 1,000", async () => {
  const box = scratch();
  const model = await box.model([call("memory")]);
  const session = await box.start();
  const folder = /files in (.*)/.exec(await session.command("/memory"))[1];
  fs.mkdirSync(folder, { recursive: true });
  for (let n = 0; n <= 1_000; n++) {
    fs.writeFileSync(`${folder}/note${n}.md`, "Text");
    fs.utimesSync(`${folder}/note${n}.md`, n + 1, n + 1);
  }
  await session.send("go");
  const numbers = (list: string) => [...list.matchAll(/^- note(\d+):/gm)].map(([, n]) => +n).sort((a, b) => a - b);
  expect(numbers(systemOf(model.requests[0]))).toEqual(times(50, (n) => 951 + n));
  expect(numbers(model.requests[1].result)).toEqual(times(1_000, (n) => 1 + n));
  expect(model.requests[1].result).toContain("And 1 older");
});

test("recall gives 15 matches or 10,000 characters, and the offset of the rest", async () => {
  const box = scratch();
  await box.model([]);
  const session = await box.start();
  await session.send(`${"x".repeat(10_000)}THE-REST`);
  for (let n = 0; n < 16; n++) await session.send(`heron ${n}`);
  const recall = async (args) => (await session.main.call("recall", args)).text;
  expect(await recall({ query: "heron" })).toMatch(/^(event .*\n){15}\[16 match. More: offset 15\]$/);
  expect(await recall({ query: "heron", offset: 15 })).toMatch(/^event .*heron 0$/);
  const event = session.state.events.findIndex(({ kind }) => kind === "message");
  expect(await recall({ event })).toMatch(/\nx{10000}\n\[8 more characters: offset 10000\]$/);
  expect(await recall({ event, offset: 10_000 })).toMatch(/:\nTHE-REST$/);
});

test("a skill or a template is found three folders down, and no deeper", async () => {
  const paths = [
    "skills/a/b/near/SKILL.md",
    "skills/a/b/c/far/SKILL.md",
    "prompts/a/b/c/near.md",
    "prompts/a/b/c/d/far.md",
  ];
  const box = scratch(Object.fromEntries(paths.map((path) => [`.agents/${path}`, "Text"])));
  await box.model([]);
  const names = (await box.start()).commands.map(({ name }) => name);
  expect(names.filter((name) => /(near|far)$/.test(name)).sort()).toEqual(["a:b:c:near", "near"]);
});

test.each([
  [1, "w", 128_000, 1_024 + 20],
  [100, "w", 128_000, 32 * 1024],
  [100, "語", 128_000, 32 * 1024],
  [100, "w", 16_000, 8_000],
])("the list of %i skills, written in %s, fits its share of %i tokens", async (count, letter, contextWindow, most) => {
  const box = scratch(filesOf(count, (n) => [`.agents/skills/skill${n}/SKILL.md`, letter.repeat(2_000)]));
  const model = await box.model([]);
  await (await box.start({ contextWindow })).send("go");
  const lines = systemOf(model.requests[0]).match(/^- skill\d+: .+/gm);
  expect(lines).toHaveLength(count);
  expect(Buffer.byteLength(lines.join("\n"))).toBeLessThanOrEqual(most);
});

test.each([
  ["socket", '"$@"', "Nothing came on stdin", "go"],
  ["pipe", 'cat | "$@"', "Waiting for stdin", expect.stringContaining("LATE")],
])("after 3 s of silence on a stdin that is a %s, the user is told", async (kind, line, says, sent) => {
  const box = scratch();
  const model = await box.model([]);
  const run = [process.execPath, BIN, "run", "--base-url", model.url, "--model", "scripted", "go"];
  const child = spawn("sh", ["-c", line, "sh", ...run], { cwd: box.cwd, env: box.env });
  onTestFinished(() => void child.stdin.destroy());
  // Node drops the output of a child that exits before anyone reads it.
  const printed = text(child.stdout);
  let told = "";
  child.stderr.on("data", (chunk) => (told += chunk));
  await vi.waitFor(() => expect(told).toContain(says), 60_000);
  if (kind === "pipe") child.stdin.end("LATE");
  expect(await printed).toBe("done\n");
  expect(model.requests[0].body.messages.at(-1).content).toEqual(sent);
});
