// What a command leaves behind must not run later, outside the walls.
import { execFile } from "node:child_process";
import { cpSync, existsSync, mkdirSync, readFileSync, readlinkSync, realpathSync, symlinkSync } from "node:fs";
import { dirname, join } from "node:path";
import { promisify } from "node:util";
import { expect, test, vi } from "vitest";
import { BIN, bash, call, scratch as sessionScratch } from "../support/index.ts";
import { put, scratch } from "./scratch.ts";

const bytes = Buffer.from("#");
const denied = { code: "denied" };
const plant = (path: string) => `printf '#!/bin/sh\\ntouch ~/ran\\n' >${path} && chmod +x ${path}`;
const COMMIT = "git commit -q --allow-empty -m one";

test.each([
  ["husky's stubs", "mkdir -p .husky/_ && git config core.hooksPath .husky/_", ".husky"],
  ["a missing folder", "git config core.hooksPath 'tools/my hooks #1'", "tools/my hooks #1"],
  ["the user's settings", "git config --global core.hooksPath .githooks", ".githooks"],
  ["a nested repository", "git init -q a/b && git -C a/b config core.hooksPath hooks", "a/b/hooks"],
  [
    "an included file",
    `printf '\\357\\273\\277[CORE] HooksPath = h ; why\\r\\n' >shared && git config include.path ../shared`,
    "h",
  ],
])("the hooks that core.hooksPath names are guarded: %s", async (_, setUp, folder) => {
  const { sh, space, outer, root } = await scratch();
  outer(`git init -q . && ${setUp}`);
  const hook = `${folder}/pre-commit`;
  await expect(space.write(hook, bytes)).rejects.toMatchObject(denied);
  expect((await sh(`mkdir -p '${folder}'; echo >'${hook}'`)).text).toContain("Read-only");
  expect(await sh(`echo >other && ${COMMIT}`)).toMatchObject({ code: 0 });
  expect(existsSync(`${root}/${hook}`)).toBe(false);
  expect(await sh(`echo >'${hook}'`, space.within({ write: [folder] }))).toMatchObject({ code: 0, text: "" });
  expect(await sh(`echo >'${hook}'`, space.within({ write: [hook] }))).toMatchObject({ code: 0, text: "" });
});

test("so are included settings, a hook's link target, and hooks at the top of the work tree", async () => {
  const { sh, space, outer, home } = await scratch();
  outer(`git init -q . && touch shared check && git config include.path ../shared && git config core.hooksPath .
    ln -s ../../check .git/hooks/pre-push`);
  for (const path of ["shared", "check", "pre-commit"])
    await expect(space.write(path, bytes)).rejects.toMatchObject(denied);
  const { text } = await sh(`echo >shared; echo >check; echo >other; ${plant("pre-commit")}`);
  expect(text.match(/Read-only/g)).toHaveLength(2);
  outer(`PATH=$PATH:. ${COMMIT}`);
  expect(existsSync(`${home}/ran`)).toBe(false);
});

test.each([
  ["a hook", `git init -q . && ${plant(".git/hooks/pre-commit")}`],
  ["a hook in a closed folder", `git init -q . && ${plant(".git/hooks/pre-commit")} && chmod 100 .git/hooks`],
  ["a setting", `git init -q . && ${plant("x")} && git config core.fsmonitor ./x`],
  ["a setting beside its header", `git init -q . && ${plant("x")} && echo '[user][core]fsmonitor=./x' >>.git/config`],
  [
    "a continued line",
    `git init -q . && ${plant("x")} && printf '[core]\\neol=lf\\\\\\n#\\nfsmonitor=./x\\n' >>.git/config`,
  ],
  [
    "a linked hooks folder",
    `git init -q . && mkdir h && ${plant("h/pre-commit")} && rm -r .git/hooks && ln -s ../h .git/hooks`,
  ],
  ["a separate git folder", `git init -q --separate-git-dir=g . && ${plant("g/hooks/pre-commit")}`],
  ["a redirect", `git init -q . && cp -r .git g && ${plant("g/hooks/pre-commit")} && echo ../g >.git/commondir`],
])("the line that makes a repository cannot leave %s in it", async (_, line) => {
  const { sh, outer, home } = await scratch();
  const { code, text } = await sh(line);
  expect([code, text]).toEqual([0, expect.stringContaining("needs approval")]);
  outer(`git status && ${COMMIT} && chmod -R u+rwx .`);
  expect(existsSync(`${home}/ran`)).toBe(false);
});

test("a usual set-up, a clone and the user's template are left as they are", async () => {
  const { sh, outer, root } = await scratch();
  outer(
    `mkdir -p ~/template/hooks && echo true >~/template/hooks/pre-push && git config --global init.templateDir '~/template'`,
  );
  const line = `git init -q a && cd a && git config user.name 'A "B"' && git remote add origin ../x && ${COMMIT} &&
    git clone -q . ../b && git worktree add -q ../c && git -c protocol.file.allow=always submodule -q add "$PWD/../b" d`;
  expect(await sh(line)).toMatchObject({ code: 0, text: "" });
  expect(existsSync(`${root}/b/.git/hooks/pre-push`)).toBe(true);
});

test("the turn that made a repository can set it up and remove it, and still cannot leave a hook", async () => {
  const { sh, space, outer, root, home } = await scratch();
  const quiet = { code: 0, text: "" };
  await sh(`git init -q --shared . && ${COMMIT} && git clone -q . copy && git worktree add -q tree`);
  expect(await sh("git branch -M trunk && git config user.name A && git remote add origin x")).toMatchObject(quiet);
  expect(await sh("rm -rf copy && git worktree remove tree", space.within({ network: true }))).toMatchObject(quiet);
  expect((await sh(plant(".git/hooks/pre-commit"))).text).toContain("pre-commit is now named");
  outer(COMMIT);
  expect([existsSync(`${root}/copy`), existsSync(`${home}/ran`)]).toEqual([false, false]);
});

test("an older repository or worktree can be removed once each .git is opened", async () => {
  const { sh, space, outer } = await scratch({ settings: { addDirs: ["tmp/r/.git"] } });
  outer(`git init -q . && ${COMMIT} && git worktree add -q tree && git init -q tmp/r`);
  const quiet = { code: 0, text: "" };
  expect(await sh("rm -rf tmp && git init -q tmp/r")).toMatchObject(quiet);
  expect(await sh("git worktree remove tree", space.within({ write: [".git", "tree/.git"] }))).toMatchObject(quiet);
});

test("a new worktree keeps the hooks and other files that it checks out, and gets no others", async () => {
  const { sh, outer, home } = await scratch();
  outer(`git init -q . && mkdir -p tools/lib && echo true | tee tools/pre-push tools/lib/a >tools/release
    git add . && ${COMMIT} && git config core.hooksPath tools`);
  await sh(`git worktree add -q tree && ${plant("tree/tools/pre-commit")}`);
  expect(outer(`cd tree && ${COMMIT} && git status -s`)).toBe("?? tools/pre-commit.sworn-held\n");
  expect(existsSync(`${home}/ran`)).toBe(false);
});

test("meanwhile, the user may rename a repository and replace a linked hook", async () => {
  const { space, outer, close } = await scratch();
  outer(`git init -q . && touch check && ln -s ../../check .git/hooks/pre-commit
    git init -q old && git -C old config alias.s status`);
  await space.spawn(["sh", "-c", "read _"]);
  outer(`rm .git/hooks/pre-commit && echo mine >.git/hooks/pre-commit && mv old new && cd new && ${COMMIT}`);
  await close();
  expect(outer("cat .git/hooks/pre-commit; git -C new config alias.s; true")).toBe("mine\nstatus\n");
});

test("a repository that the user adds after a command of their own is theirs, and is guarded in the next turn", async () => {
  const box = sessionScratch();
  await box.model([bash("touch mine/.git/hooks/x")]);
  const session = await box.start();
  await session.main.call("bash", { command: "true" });
  await session.commit();
  box.git("init", "-q", "mine");
  box.write("mine/.git/hooks/pre-commit", "true");
  await session.send("Go.");
  await session.close();
  expect(["x", "pre-commit"].map((name) => existsSync(box.path(`mine/.git/hooks/${name}`)))).toEqual([false, true]);
});

test("a repository that a script makes is disarmed when the turn ends, and the user is told", async () => {
  const box = sessionScratch({ "make.sh": `git init -q new && ${plant("new/.git/hooks/pre-commit")}` });
  const { url } = await box.model([bash("sh make.sh"), "Done."]);
  const { stderr } = await box.sworn(["run", "--base-url", url, "--model", "scripted", "Go."]);
  expect(stderr).toContain("pre-commit is now named pre-commit.sworn-held");
  expect(existsSync(box.path("new/.git/hooks/pre-commit"))).toBe(false);
});

test("start-up files that the home folder lacks are set aside, and its links are put back", async () => {
  const { sh, space, home } = await scratch({ inHome: true });
  put(`${home}/dotfiles/bashrc`, "mine");
  symlinkSync("dotfiles/bashrc", `${home}/.bashrc`);
  await expect(space.remove(".bashrc")).rejects.toMatchObject(denied);
  await sh(
    `echo a >.zshrc; mkdir -p .config/autostart l/LaunchAgents; ln -s l Library; rm .bashrc; echo b >.bashrc; echo c >notes`,
  );
  for (const path of [".zshrc", ".config/autostart", "Library"]) expect(existsSync(`${home}/${path}`)).toBe(false);
  const texts = [".zshrc.sworn-held", ".bashrc", "notes"].map((path) => readFileSync(`${home}/${path}`, "utf8"));
  expect([readlinkSync(`${home}/.bashrc`), ...texts]).toEqual(["dotfiles/bashrc", "a\n", "mine", "c\n"]);
});

test("that does not wait for a program to end, and spares what the user approved meanwhile", async () => {
  const { space, home, close } = await scratch({ inHome: true });
  await space.spawn(["sh", "-c", "echo >.profile; read _"]);
  await vi.waitUntil(() => existsSync(`${home}/.profile.sworn-held`), 20_000);
  await space.within({ write: [".zshrc"] }).write(".zshrc", bytes);
  await close();
  expect(existsSync(`${home}/.zshrc`)).toBe(true);
});

/** Runs a copy of the built package, at this path of the workspace. */
async function runInstalled(at: string, replies: unknown[], ...flags: string[]) {
  const box = sessionScratch({ "node_modules/jiti/package.json": "{}" });
  const built = join(BIN, "../..");
  for (const name of ["package.json", "dist/sworn.cjs", "dist/cli"])
    cpSync(join(built, name), box.path(join(at, name)), { recursive: true });
  for (const name of ["fs-native-extensions", "@deepseek-ai/node-addon-landlock-run"]) {
    mkdirSync(dirname(box.path(`node_modules/${name}`)), { recursive: true });
    symlinkSync(realpathSync(join(built, "node_modules", name)), box.path(`node_modules/${name}`));
  }
  const model = await box.model([...replies, "Done."] as any);
  const argv = [join(at, "dist/sworn.cjs"), "run", "--base-url", model.url, "--model", "scripted", ...flags, "Go."];
  const running = promisify(execFile)(process.execPath, argv, { cwd: box.cwd, env: box.env });
  running.child.stdin?.end();
  return { box, ...(await running), results: model.requests.slice(1).map(({ result }) => result) };
}

test("Sworn's install in the workspace is guarded with what it depends on, until node_modules is opened", async () => {
  const command = "cd node_modules; mkdir other; touch sworn-harness/x jiti/x jiti.js";
  const asking = call("bash", { command, write: ["node_modules"] });
  const { box, results } = await runInstalled("node_modules/sworn-harness", [bash(command), asking]);
  expect(results[0]?.match(/touch: .*Read-only/g)).toHaveLength(2);
  expect(results[1]).toContain("needs approval to write");
  expect(["other", "jiti.js"].map((name) => existsSync(box.path(`node_modules/${name}`)))).toEqual([true, false]);
  const opened = await runInstalled("node_modules/sworn-harness", [asking], "--add-dir", "node_modules");
  expect(opened.results).toEqual(["[No output]"]);
});

test("Sworn's own source can be built, and the user is told what that means", async () => {
  const { stderr, results } = await runInstalled(".", [bash("touch dist/x node_modules/jiti/x")]);
  expect([stderr, results]).toEqual([expect.stringContaining("holds the Sworn that is running"), ["[No output]"]]);
});
