import * as fs from "node:fs";
import { dirname, join } from "node:path";
import fc from "fast-check";
import { expect, test, vi } from "vitest";
import { rebuild } from "../../src/plugin/restore.ts";
import { bash, bodies, call, scratch } from "../support/index.ts";

/** Every entry with its type, mode and bytes. */
function picture(root: string, folder = ""): Record<string, string> {
  const entries = fs.readdirSync(join(root, folder)).flatMap((name) => {
    const [path, full] = [join(folder, name), join(root, folder, name)];
    const stats = fs.lstatSync(full);
    if (name === ".git") return [];
    if (stats.isDirectory()) return [[path, "folder"], ...Object.entries(picture(root, path))];
    return [[path, stats.isFile() ? `${stats.mode} ${fs.readFileSync(full, "hex")}` : fs.readlinkSync(full)]];
  });
  return Object.fromEntries(entries);
}
/** Names alone: the sandbox keeps a file there that only root could read. */
const namesIn = (root: string) => fs.readdirSync(root, { recursive: true, encoding: "utf8" });
const paths = (session) =>
  bodies(session, "changes.files")
    .flatMap(({ files }) => files.map(({ path }) => path))
    .sort();
const write = (path: string, content: string) => call("write", { path, content });

const FILES = {
  "a.txt": "one\r\ntwo\r\n",
  "gone/b.bin": Buffer.of(0, 255, 1),
  run: "x",
  swap: "file",
  "dir/f": "f",
  "inner/c": "c",
};
const UPHEAVAL = `printf 'three\\r\\n' >> a.txt; rm -r gone; chmod 755 run; ln -s a.txt link; rm swap; mkdir -p swap/deep
  echo new > swap/deep/n; rm -r dir; echo file > dir; echo odd > $'-o "d\\né'; : > __proto__; echo more >> inner/c; echo 1 > empty/x`;

test.each([false, true])("undo and redo restore every kind of change exactly (git: %s)", async (inGit) => {
  const box = scratch(FILES);
  fs.mkdirSync(box.path("empty"));
  if (inGit) {
    box.write(".gitattributes", "* text=auto eol=lf\n");
    box.commit();
    box.git("init", "-q", "inner");
  }
  const [before, git] = [picture(box.cwd), inGit && picture(box.path(".git"))];
  const model = await box.model([bash(UPHEAVAL), "done"]);
  const run = await box.run("go");
  expect(run.stderr).toContain("12 files changed");
  const after = picture(box.cwd);

  expect((await box.sworn(["undo"])).code).toBe(0);
  expect(picture(box.cwd)).toEqual(before);
  expect(await box.sworn(["undo"])).toMatchObject({ code: 1, stdout: "There is nothing to undo.\n" });
  expect((await box.sworn(["redo"])).code).toBe(0);
  expect(picture(box.cwd)).toEqual(after);
  if (git)
    for (const [path, was] of Object.entries(picture(box.path(".git"))))
      if (/^(index|objects|refs)/.test(path)) expect(was).toBe(git[path]);
  await box.run("--continue", "next");
  expect(String(model.requests.at(-1).raw)).toContain("Undid the changes to 12 files");
  expect((await box.sworn(["verify"])).code).toBe(0);
});

test("the diff is a patch that git applies", async () => {
  const box = scratch({ "a b.txt": "one\r\n", run: "x", old: "bye\n" });
  box.commit();
  await box.model([
    bash(`printf 'two\\r\\n' >> 'a b.txt'; chmod +x run; rm old; ln -s run link; : > nil; echo q > $'t\\t"'`),
  ]);
  await box.run("go");
  const after = picture(box.cwd);
  box.write("~/patch", (await box.sworn(["diff"])).stdout);
  await box.sworn(["undo"]);
  box.git("apply", box.path("~/patch"));
  expect(picture(box.cwd)).toEqual(after);
});

test("undo leaves what the user changed since, or while the model worked", async () => {
  const box = scratch({ a: "a", b: "b", mine: "1", early: "1" });
  const userWrites = (name, reply) => () => {
    box.write(name, "user");
    return reply;
  };
  await box.model([userWrites("early", write("a", "A")), userWrites("mine", write("b", "B")), write("c", "C")]);
  const session = await box.start();
  await session.send("go");
  box.write("b", "user");
  box.write("c", "user");
  expect(await session.find("changes").undo()).toMatchObject({ restored: ["a"], kept: ["b", "c"] });
  expect(["a", "b", "c", "mine", "early"].map(box.read)).toEqual(["a", "user", "user", "user", "user"]);
});

test("undo does not write through a link that took a folder's place", async () => {
  const box = scratch({ "d/a": "a", "other/keep": "" });
  await box.model([bash("rm d/a")]);
  const session = await box.start();
  await session.send("go");
  fs.rmdirSync(box.path("d"));
  fs.symlinkSync("other", box.path("d"));
  expect((await session.find("changes").undo()).kept).toEqual(["d/a"]);
  expect(fs.readdirSync(box.path("other"))).toEqual(["keep"]);
});

test("generated, huge and hidden files are not copied, and a change of rules deletes nothing", async () => {
  const box = scratch({
    ".gitignore": ".env\nout/\n",
    ".env": "IGNORED-TEXT",
    "out/x": "x",
    kept: "k",
    "vault/v": "HIDDEN-TEXT",
    big: "",
  });
  fs.truncateSync(box.path("big"), 64 * 2 ** 20 + 1);
  await box.model([write("out/y", "y"), bash("echo kept > .gitignore; echo >> big")]);
  const hidden = { name: "hide", setup: () => ({ provides: { hidden: { paths: () => ["vault/**"] } } }) };
  const session = await box.start({ plugins: [hidden] });
  await session.send("go");
  expect(paths(session)).toEqual([".gitignore"]);
  expect(bodies(session, "check.summary")[0].uncovered.sort()).toEqual(["big", "out/y"]);
  await session.command("/undo");
  expect([".env", "out/x", "kept"].map(box.read)).toEqual(["IGNORED-TEXT", "x", "k"]);
  const cached = Object.values(picture(box.path("~/.cache/sworn/snapshots"))).join();
  expect(cached).not.toContain(Buffer.from("HIDDEN-TEXT").toString("hex"));
});

test.each(["excludesfile = ~/my list ; mine\r", 'excludesFile="~/my list"'])(
  "%j keeps a file out of the record",
  async (line) => {
    const box = scratch({ "~/.gitconfig": `[core]\n\t${line}\n`, "~/my list": "*.local\n", "keys.local": "k", a: "a" });
    box.commit();
    await box.model([bash("echo >> keys.local; echo >> a")]);
    const session = await box.start();
    await session.send("go");
    expect([box.git("check-ignore", "keys.local"), paths(session)]).toEqual(["keys.local", ["a"]]);
  },
);

test("copies are made while a slow model thinks, and an edit made after them is still the user's", async () => {
  const box = scratch({ a: "a", b: "b" });
  const copied = () => namesIn(box.home).some((path) => /snapshots.*latest$/.test(path));
  await box.model([
    async () => {
      await vi.waitFor(() => expect(copied()).toBe(true), 20_000);
      box.write("b", "B");
      return bash("echo A > a");
    },
  ]);
  const session = await box.start();
  await session.send("go");
  expect(paths(session)).toEqual(["a"]);
});

test("a crash in mid-turn loses no change, and undo spares what the user wrote after it", async () => {
  const box = scratch({ a: "a", b: "b" });
  const model = await box.model([bash("echo A > a; echo B > b; echo C > c"), { hang: true }]);
  const run = box.run("go");
  await vi.waitFor(() => expect(model.requests).toHaveLength(2), 20_000);
  run.child.kill("SIGKILL");
  await run;
  const died = Date.now();
  await vi.waitFor(() => {
    box.write("b", "user");
    expect(fs.statSync(box.path("b")).ctimeMs).toBeGreaterThan(died + 1);
  }, 20_000);
  expect((await box.sworn(["diff"])).stdout).toContain("+C");
  expect((await box.sworn(["undo"])).stdout).toMatch(/Left alone.*: b/);
  expect([box.read("a"), box.read("b"), fs.existsSync(box.path("c"))]).toEqual(["a", "user", false]);
});

test("rewind follows the history back, and over to another branch", async () => {
  const box = scratch({ a: "0" });
  await box.model(["1", "2", "3", "4"].flatMap((text) => [write("a", text), "done"]));
  const session = await box.start();
  async function turn() {
    await session.send("go");
    return session.main.state.leaf;
  }
  async function goTo(seq) {
    await session.main.branch(seq);
    await session.find("changes").rewind(seq);
    return box.read("a");
  }
  const [first, , third] = [await turn(), await turn(), await turn()];
  expect(await goTo(first)).toBe("1");
  const fourth = await turn();
  expect([await goTo(third), await goTo(fourth), await goTo(0)]).toEqual(["3", "4", "0"]);
});

test("a subagent's changes belong to its parent's turn", async () => {
  const box = scratch();
  await box.model([call("helper"), write("a", "a"), "sub done", write("b", "b")]);
  const run = async (_, { lane }) => (await lane.session.lane("sub", { from: { lane: "main" } }).send("work")).text;
  const session = await box.start({
    tools: [{ name: "helper", description: "Helps.", input: { type: "object" }, readOnly: true, run }],
  });
  await session.send("go");
  expect((await session.find("changes").undo()).restored).toEqual(["a", "b"]);
});

test("with a snapshot for each step, a record cut at any step rebuilds the workspace", async () => {
  const [box, other] = [scratch(FILES), scratch(FILES)];
  for (const each of [box, other]) fs.mkdirSync(each.path("empty"));
  let midway: { size: number; files: unknown };
  await box.model([
    bash(UPHEAVAL),
    () => {
      midway = { size: session.head.size, files: picture(box.cwd) };
      return bash("rm a.txt");
    },
  ]);
  const session = await box.start({ snapshots: "step" });
  await session.send("go");
  const { workspace } = (await other.start()).main;
  await rebuild(workspace, session.state.events.slice(0, midway.size), session.readBlob);
  expect(picture(other.cwd)).toEqual(midway.files);
  await rebuild(workspace, session.state.events, session.readBlob);
  expect(picture(other.cwd)).toEqual(picture(box.cwd));
});

test("thousands of changes share a blob, and a later turn finds an edit that kept size and time", async () => {
  const box = scratch();
  const make = "for d in {1..42}; do mkdir $d; for f in {1..100}; do echo $f > $d/$f; done; done";
  await box.model([bash(make), "done", bash("cp -p 7/7 $TMPDIR/t; echo 8 > 7/7; touch -r $TMPDIR/t 7/7")]);
  const session = await box.start();
  await session.send("go");
  await session.send("go");
  expect(bodies(session, "changes.files").map(({ files }) => files.length)).toEqual([4200, 1]);
});

test("a cleared cache costs no later turn its undo", async () => {
  const box = scratch({ a: "0" });
  await box.model([write("a", "1"), "done", write("a", "2")]);
  const session = await box.start();
  await session.send("go");
  fs.rmSync(box.path("~/.cache/sworn/snapshots"), { recursive: true });
  await session.send("go");
  await session.command("/undo");
  expect(box.read("a")).toBe("1");
});

test("in a home folder only the files that write and edit name are copied", async () => {
  const box = scratch({ "~/notes/a": "a", "~/b": "b" });
  await box.model([write("notes/a", "A"), bash("echo B > b"), write("new/c", "C")]);
  const session = await box.start({ cwd: box.home });
  await session.send("go");
  expect(await session.find("changes").undo()).toMatchObject({
    restored: ["new/c", "notes/a"],
    text: expect.stringContaining("Not covered"),
  });
  expect([box.read("~/notes/a"), box.read("~/b")]).toEqual(["a", "B\n"]);
});

test("a workspace that is not on this machine is covered through the seam", async () => {
  const files = new Map([["/far/a", Buffer.from("a")]]);
  const workspace = {
    root: "/far",
    resolve: async (path) => (path.startsWith("/") ? path : `/far/${path}`),
    mayWrite: () => true,
    stat: async (path) =>
      path === "/far"
        ? { type: "directory", size: 0, modified: 0 }
        : files.has(path)
          ? { type: "file", size: 1, modified: 0 }
          : undefined,
    list: async () => [...files.keys()].map((path) => ({ name: path.slice(5), type: "file" })),
    read: async function* (path) {
      yield files.get(path);
    },
    write: async (path, bytes) => void files.set(path, Buffer.from(bytes)),
    remove: async (path) => void files.delete(path),
    within: () => workspace,
  };
  const box = scratch();
  await box.model([write("a", "A"), write("b", "B")]);
  const session = await box.start({ plugins: [{ name: "workspace", setup: () => ({ provides: { workspace } }) }] });
  await session.send("go");
  expect(await session.command("/diff")).toContain("+B");
  await session.command("/undo");
  expect([...files]).toEqual([["/far/a", Buffer.from("a")]]);
});

test("any run of turns can be undone to the start and redone to the end", async () => {
  const name = fc.array(fc.constantFrom("a", "b", "c"), { minLength: 1, maxLength: 3 }).map((names) => names.join("/"));
  const step = fc.tuple(fc.constantFrom("write", "remove", "move", "link", "mode"), name, name);
  const turns = fc.sample(fc.array(step, { minLength: 1, maxLength: 8 }), { seed: 7, numRuns: 30 });
  const box = scratch();
  const isDirect = (path: string) =>
    !path.includes("/") || fs.realpathSync(dirname(box.path(path))) === dirname(box.path(path));
  const actions = {
    write: (path, other) => box.write(path, other),
    remove: (path) => fs.rmSync(box.path(path), { recursive: true }),
    move: (path, other) => isDirect(other) && fs.renameSync(box.path(path), box.path(other)),
    link: (path, other) => fs.symlinkSync(`missing/${other}`, box.path(path)),
    mode: (path) => fs.lstatSync(box.path(path)).isFile() && fs.chmodSync(box.path(path), 0o700),
  };
  const pictures = [picture(box.cwd)];
  function run() {
    box.write("turn", String(pictures.length));
    for (const [action, path, other] of turns[pictures.length - 1]) {
      try {
        actions[action](path, other);
      } catch {} // Many steps do not fit what is there.
    }
    return String(pictures.push(picture(box.cwd)));
  }
  await box.model(({ n }) => (n % 2 ? "done" : call("stir")));
  const session = await box.start({ tools: [{ name: "stir", description: "Stirs.", input: { type: "object" }, run }] });
  for (const _ of turns) await session.send("go");
  for (const expected of pictures.slice(0, -1).reverse()) {
    await session.command("/undo");
    expect(picture(box.cwd)).toEqual(expected);
  }
  for (const expected of pictures.slice(1)) {
    await session.command("/redo");
    expect(picture(box.cwd)).toEqual(expected);
  }
});

/** A reply that comes once the turn's changes so far are recorded, and the user has then saved some files. */
const afterUserSaves = (box, session: () => any, names: string[], reply) => async () => {
  const isIdle = () => {
    const manifest = namesIn(box.home).find((path) => path.endsWith(`${session().id}.open`));
    return JSON.parse(box.read(`~/${manifest}`)).idle;
  };
  await vi.waitFor(() => expect(isIdle()).toBe(true), 20_000);
  for (const name of names) box.write(name, "user");
  return reply;
};

test("what the user saves between a turn's commands is not the turn's", async () => {
  const box = scratch({ a: "a", b: "b", both: "1", last: "1", mine: "1", "test/t": "t" });
  await box.model([
    bash("echo A > a; echo 2 > both; echo 2 > last; mv test/t t"),
    afterUserSaves(box, () => session, ["mine", "new", "b", "both"], bash("echo B > b; echo 3 >> both; mv t test/t")),
    afterUserSaves(box, () => session, ["last", "newer"], "done"),
  ]);
  const session = await box.start();
  await session.send("go");
  expect(bodies(session, "check.summary")).toEqual([{ turn: expect.any(Number), files: 4 }]);
  expect(await session.find("changes").undo()).toMatchObject({ restored: ["a", "b"], kept: ["both", "last"] });
  expect(["a", "both"].map(box.read)).toEqual(["a", "user3\n"]);
  for (const name of ["b", "mine", "new", "last", "newer"]) expect(box.read(name)).toBe("user");
  await session.close();
  expect((await box.sworn(["verify"])).code).toBe(0);
});

test("with a job in the background, a change between calls is recorded, and undo leaves it alone", async () => {
  const box = scratch({ a: "a", either: "1" });
  const run = () => {
    box.write("a", "A");
    return { text: "Started.", details: { ended: "background" } };
  };
  await box.model([call("serve"), afterUserSaves(box, () => session, ["either"], "done")]);
  const session = await box.start({
    tools: [{ name: "serve", description: "Serves.", input: { type: "object" }, run }],
  });
  await session.send("go");
  expect(await session.find("changes").undo()).toMatchObject({ restored: ["a"], kept: ["either"] });
});

test("undo does not delete a file that came from an ignored place, and names a generated one that went", async () => {
  const box = scratch({ ".gitignore": "*.log\nout/\n", "a.log": "log", "out/data": "data", old: "old" });
  const made = Date.now();
  await vi.waitFor(() => expect(Date.now()).toBeGreaterThan(made + 50), 20_000);
  await box.model([bash("mv out/data data; mv old new; rm a.log")]);
  const session = await box.start();
  await session.send("go");
  expect(await session.find("changes").undo()).toMatchObject({
    restored: ["new", "old"],
    kept: ["data", "a.log"],
    text: expect.stringContaining("Not covered by undo: a.log"),
  });
});

test("undo brings back work that the model stashed or threw away, and leaves git as the model did", async () => {
  const box = scratch({ a: "a", b: "b" });
  box.commit();
  for (const name of ["a", "untracked"]) box.write(name, "unsaved work");
  const before = picture(box.cwd);
  const git = "git -c user.name=M -c user.email=m@example.com";
  await box.model([
    bash(`${git} stash -q && git clean -qf && git checkout -qb other && git mv b c && ${git} commit -qm c`),
  ]);
  await box.run("go");
  expect(fs.existsSync(box.path("untracked"))).toBe(false);
  expect((await box.sworn(["undo"])).code).toBe(0);
  expect(picture(box.cwd)).toEqual(before);
  expect([box.git("branch", "--show-current"), box.git("show", "stash:a")]).toEqual(["other", "unsaved work"]);
});

test("an undo that was cut short is told of, and finishes when it is run again", async () => {
  const box = scratch({ a: "a", b: "b" });
  await box.model([bash("echo A > a; echo B > b")]);
  const session = await box.start();
  await session.send("go");
  const [{ turn }] = bodies(session, "changes.files");
  session.main.append({ kind: "changes.restore", body: { turn, action: "undo" } });
  box.write("a", "a");
  await session.close();
  expect((await box.run("--continue", "hello")).stderr).toContain("The last undo was cut short");
  expect((await box.sworn(["undo"])).code).toBe(0);
  expect(["a", "b"].map(box.read)).toEqual(["a", "b"]);
});

test("a turn that was recorded in pieces is committed without the user's edit, and the commit verifies", async () => {
  const box = scratch({ a: "a\n", mine: "1" });
  box.commit();
  for (const setting of [
    ["user.name", "Test"],
    ["user.email", "test@example.com"],
  ])
    box.git("config", ...setting);
  await box.model([
    write("a", "b\n"),
    afterUserSaves(box, () => session, ["mine"], bash("echo c >> a")),
    afterUserSaves(box, () => session, [], call("edit", { path: "a", old: "c", new: "d" })),
  ]);
  const session = await box.start();
  await session.send("go");
  await session.close();
  expect(await box.sworn(["commit", "-m", "Work"])).toMatchObject({ code: 0 });
  expect([box.git("show", "HEAD:a"), box.git("status", "--short")]).toEqual(["b\nd", "M mine"]);
  expect(await box.sworn(["verify", "--commit", "HEAD"])).toMatchObject({ code: 0 });
});

test("a write that was denied is not reported as a change that undo misses", async () => {
  const box = scratch();
  box.commit();
  await box.model([write(".git/hooks/post-commit", "x")]);
  const session = await box.start();
  await session.send("go");
  expect(bodies(session, "result")).toMatchObject([{ status: "denied" }]);
  expect(bodies(session, "check.summary")[0].uncovered).toBeUndefined();
});

test("files that git tracks are recorded though a rule ignores them, and their neighbours are not", async () => {
  const files = ["é.lock", "late.lock", "free.lock", "out/deep/kept", "out/deep/free", "out/free", "inner/own.lock"];
  const rules = { ".gitignore": "*.lock\nout/\n", "out/.gitignore": "!free\n", "inner/.gitignore": "*.lock\n" };
  const box = scratch({ ...rules, ...Object.fromEntries(files.map((path) => [path, "old"])) });
  box.commit();
  box.git("init", "-q", "inner");
  box.git("-C", "inner", "add", "-f", "own.lock");
  box.git("add", "-f", "é.lock", "out/deep/kept");
  const change = bash(`echo new | tee -a ${files.join(" ")}`);
  await box.model([change, "done", change, "done"]);
  const runAndUndo = async () => {
    expect((await box.run("go")).code).toBe(0);
    const { stdout } = await box.sworn(["diff"]);
    expect((await box.sworn(["undo"])).code).toBe(0);
    expect(files.map(box.read)).toEqual(files.map(() => "old"));
    return files.filter((path) => stdout.includes(`+++ b/${path}`));
  };
  expect(await runAndUndo()).toEqual(["é.lock", "out/deep/kept", "inner/own.lock"]);
  box.git("add", "-f", "late.lock");
  expect(await runAndUndo()).toEqual(["é.lock", "late.lock", "out/deep/kept", "inner/own.lock"]);
});
