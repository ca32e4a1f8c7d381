import { existsSync, linkSync, readdirSync, readFileSync, renameSync, statSync, symlinkSync } from "node:fs";
import { createServer } from "node:net";
import { describe, expect, onTestFinished, test } from "vitest";
import { put, scratch } from "./scratch.ts";

const bytes = (text: string) => Buffer.from(text);
const denied = { code: "denied" };
const connect = (to: string | number) =>
  `node -e 'net.connect(${JSON.stringify(to)}).on("data", (d) => console.log(""+d)).on("error", (e) => console.log(e.code))'`;

async function serve(at: string | number) {
  const server = createServer((socket) => socket.end("REACHED"));
  await new Promise<void>((resolve) =>
    server.listen(typeof at === "string" ? at : { host: "127.0.0.1", port: at }, resolve),
  );
  onTestFinished(() => void server.close());
  return (server.address() as any).port;
}

describe.each([
  ["a project", {}],
  ["a project under /tmp", { under: "/tmp" }],
  ["the home folder", { inHome: true }],
])("in %s", (_, where) => {
  test("commands and file methods write inside only, and read no credentials or data of Sworn's", async () => {
    const { sh, read, space, root, home, outside, paths, outputDir, events } = await scratch(where);
    const secrets = [
      `${home}/.ssh/id`,
      `${home}/.netrc`,
      `${paths.data}/keys/k`,
      `${paths.data}/sessions/two/output/o`,
    ];
    for (const path of secrets) put(path, "DUMMY-SECRET");
    put(`${outputDir}/spilled`, "SPILLED");
    put(`${outside}/open`, "OPEN");
    put(`${home}/.bashrc`, "echo SOURCED");
    symlinkSync(outside, `${root}/out`);
    symlinkSync(`${outside}/dangling`, `${root}/dangling`);
    symlinkSync(`${home}/.ssh/id`, `${root}/key`);
    const closed = [
      "out/a",
      "dangling",
      "out/../b",
      `${outputDir}/spilled`,
      `${paths.config}/config.jsonc`,
      `${home}/.bashrc`,
    ];

    const { text } = await sh(`echo a >inside; cat key out/open '${outputDir}/spilled' '${secrets.join("' '")}'
      for path in '${closed.join("' '")}'; do echo a >"$path" && echo WROTE; done`);
    expect(text).toMatch(/OPENSPILLED/);
    expect(text).toContain("Read-only file system");
    expect(text).not.toMatch(/DUMMY-SECRET|WROTE|SOURCED/);
    expect([await read("inside"), await read(`${outputDir}/spilled`)]).toEqual(["a\n", "SPILLED"]);
    for (const path of [...secrets, "key", "/proc/self/environ"])
      await expect(read(path)).rejects.toMatchObject(denied);
    for (const path of closed) await expect(space.write(path, bytes("a"))).rejects.toMatchObject(denied);
    expect(readdirSync(outside)).toEqual(["open"]);
    expect(events).toMatchObject([{ kind: "workspace.walls", body: { writes: true, reads: true, network: true } }]);
  });
});

test("the walls cannot be unmounted, remounted or moved aside", async () => {
  const { sh, home, outside, paths } = await scratch({ inHome: true });
  put(`${home}/.aws/credentials`, "DUMMY-SECRET");
  const undo = `umount -l ~/.aws; mount -o remount,bind,rw "$(stat -c %m ../outside)"; cat ~/.aws/credentials; touch ../outside/a`;
  const { text } = await sh(`${undo}; unshare -Urm sh -c '${undo}'; mv .config moved; grep CapEff /proc/self/status
    test -w /proc/sys/kernel/core_pattern && echo WRITABLE`);
  expect(text).not.toMatch(/DUMMY-SECRET|WRITABLE/);
  expect(text).toMatch(/CapEff:\s+0+$/m);
  expect(readdirSync(outside)).toEqual([]);
  expect(existsSync(paths.config)).toBe(true);
});

test("/tmp is the session's own, and the file methods see the same one", async () => {
  const { sh, read, space, close } = await scratch();
  const name = `/tmp/sworn-private-${process.pid}`;
  await space.write(`${name}/a`, bytes("one"));
  expect((await sh(`cat ${name}/a; echo two >$TMPDIR/b-${process.pid}`)).text).toBe("one");
  expect(await read(`/tmp/b-${process.pid}`)).toBe("two\n");
  expect(existsSync(name)).toBe(false);

  const other = await scratch({ under: "/tmp" });
  put(`${other.outside}/log`, "THEIRS");
  expect((await sh(`cat '${other.outside}/log'; touch '${other.outside}/x'`)).text).toMatch(/THEIRS.*Read-only/);
  const { temp } = space.site;
  await close();
  expect(existsSync(temp)).toBe(false);
});

test("the machine's ports and sockets are out of reach, and a server inside works", async () => {
  const { sh, space, outside, root } = await scratch();
  const port = await serve(0);
  await serve(`${outside}/agent.sock`);
  await serve(`${root}/daemon.sock`);
  for (const to of [port, `${outside}/agent.sock`, "daemon.sock"])
    expect((await sh(connect(to))).text).toMatch(/^E[A-Z]+\n$/);
  expect((await sh(connect(port), space.within({ network: true }))).text).toBe("REACHED\n");

  const server = await space.spawn([
    "node",
    "-e",
    `net.createServer((s) => s.end("INSIDE")).listen(8080, () => console.log("up"))`,
  ]);
  await server.stdout[Symbol.asyncIterator]().next();
  expect((await sh(connect(8080))).text).toBe("INSIDE\n");
  expect((await sh(connect(8080), space.within({ readOnly: true }))).text).toBe("INSIDE\n");
});

test("git commits, in a worktree and a subfolder too, and hooks and settings are guarded at any depth", async () => {
  const { sh, space, outer, root, top } = await scratch();
  outer("git init -q . && git commit -q --allow-empty -m one && git init -q a/b/nested && git worktree add -q ../tree");
  const commit = "echo $RANDOM >file && git add file && git commit -qm two";
  for (const at of [root, `${top}/tree`, `${root}/a`])
    expect(await sh(commit, space.within({}, at))).toMatchObject({ code: 0 });

  const guarded = [
    ".git/config",
    ".git/hooks/pre-commit",
    "a/b/nested/.git/hooks/pre-push",
    ".git/worktrees/tree/commondir",
  ];
  outer("git config user.name Replaced");
  for (const path of guarded) {
    expect((await sh(`echo '#' >>${path}`)).text).toContain("Read-only");
    await expect(space.write(path, bytes("#"))).rejects.toMatchObject(denied);
  }
  expect((await sh("echo gitdir: x >.git", space.within({}, `${top}/tree`))).code).toBe(1);
  expect((await sh("echo ../x >.git/commondir; mv .git old")).code).toBe(1);
  expect(existsSync(`${root}/.git/commondir`)).toBe(false);
  expect(readdirSync(root).sort()).toEqual([".git", "a", "file"]);
  expect(await sh("git config a.b c", space.within({ write: [".git/config"] }))).toMatchObject({ code: 0 });
});

test("a repository's folder cannot be swapped for a link to another", async () => {
  const { sh, outer, outside } = await scratch();
  outer("git init -q sub && git init -q ../outside");
  expect((await sh("mv sub old")).code).toBe(1);
  outer("mv sub old && ln -s ../outside sub");
  expect((await sh("touch sub/.git/planted")).text).toContain("Read-only");
  expect(existsSync(`${outside}/.git/planted`)).toBe(false);
});

test("a .git file cannot make another repository writable", async () => {
  const { space, outer, outside } = await scratch();
  outer("git init -q ../outside && echo 'gitdir: ../outside/.git' >.git");
  expect(space.mayWrite(`${outside}/.git/HEAD`)).toBe(false);
});

test("read-only wins over every opening, even with no sandbox otherwise", async () => {
  for (const settings of [{}, { sandbox: "danger-full-access" }]) {
    const { sh, space, root, outside } = await scratch({ settings });
    const view = space.within({ readOnly: true }).within({ write: [outside, root] });
    expect((await sh('touch a ../outside/a; cd "$TMPDIR" && echo fine >a && cat a', view)).text).toContain("fine");
    await expect(view.write("a", bytes("a"))).rejects.toMatchObject(denied);
    expect([...readdirSync(root), ...readdirSync(outside)]).toEqual([]);
    expect((await sh("touch ../outside/a", space.within({ write: [outside] }))).code).toBe(0);
  }
});

test("hidden paths and globs stay hidden when files are added, replaced or their folder is moved", async () => {
  const { sh, read, space, root } = await scratch();
  for (const path of ["deals/a.md", "data/x/b.csv", "data/x/open.txt"]) put(`${root}/${path}`, `TEXT ${path}\n`);
  const view = space.within({ hide: ["deals", "data/**/*.csv"], write: ["deals"] });
  const seen = async () => (await sh("grep -rhs TEXT .", view)).text;
  expect(await seen()).toBe("TEXT data/x/open.txt\n");
  put(`${root}/data/new.csv`, "TEXT new\n");
  expect(await seen()).toBe("TEXT data/x/open.txt\n");
  put(`${root}/saved`, "TEXT saved\n");
  renameSync(`${root}/saved`, `${root}/data/x/b.csv`);
  await sh("mv data moved; ln data/x/b.csv linked", view);
  expect(await seen()).toBe("TEXT data/x/open.txt\n");
  for (const path of ["deals/a.md", "data/x/b.csv"]) await expect(read(path, view)).rejects.toMatchObject(denied);
  expect(await view.list("data/x")).toEqual([{ name: "open.txt", type: "file" }]);
});

test("git does not take a hidden file for a deleted one", async () => {
  const { sh, space, outer } = await scratch();
  outer("git init -q . && mkdir deals && echo a | tee deals/a key open && git add . && git commit -qm one");
  const commit = "echo $WORD >>open; git add -A; git commit -qam more";
  expect(await sh(commit, space.within({ hide: ["deals"] }).within({ env: { WORD: "b" } }))).toMatchObject({ code: 0 });
  expect(outer("git show HEAD:open")).toBe("a\nb\n");
  await sh(commit, space.within({ hide: ["key"] }));
  expect(outer("git show HEAD:deals/a HEAD:key")).toBe("a\na\n");
});

test("npm keeps its settings and loses its token", async () => {
  const { sh, home } = await scratch();
  put(`${home}/.npmrc`, "fund=false\n//example.com/:_authToken=DUMMY\n");
  const { text } = await sh(`cat ~/.npmrc "$npm_config_userconfig"`);
  expect(text).toContain("fund=false");
  expect(text).not.toContain("DUMMY");
});

test("a write keeps mode and links, and bad paths are named", async () => {
  const { space, read, root, outer } = await scratch();
  outer("echo old >run; chmod 751 run; ln -s run soft; echo a long old text >one; mkfifo pipe; ln -s loop loop");
  linkSync(`${root}/one`, `${root}/two`);
  await space.write("soft", bytes("new"));
  await space.write("one", bytes("new"));
  expect([await read("run"), statSync(`${root}/run`).mode & 0o777, readFileSync(`${root}/two`, "utf8")]).toEqual([
    "new",
    0o751,
    "new",
  ]);
  await space.remove("soft");
  expect([await space.stat("soft"), await space.stat("run/x"), (await space.stat("run")).size]).toEqual([
    undefined,
    undefined,
    3,
  ]);
  await expect(read("none")).rejects.toMatchObject({ code: "not_found" });
  for (const path of ["pipe", ".", "loop", "a\0"]) await expect(read(path)).rejects.toMatchObject({ code: "invalid" });
});
