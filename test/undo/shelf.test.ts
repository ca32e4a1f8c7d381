// Ignored and large files are undone from copies that stay out of the record, and undo says what it could not do.
import * as fs from "node:fs";
import { join } from "node:path";
import { expect, test, vi } from "vitest";
import { Shelf } from "../../src/plugins/changes/shelf.ts";
import { bash, bodies, call, scratch } from "../support/index.ts";

const contentsUnder = (folder: string) =>
  fs
    .readdirSync(folder, { recursive: true, withFileTypes: true })
    .flatMap((entry) => (entry.isFile() ? fs.readFileSync(join(entry.parentPath, entry.name), "latin1") : []))
    .join("\n");

const RULES = { ".gitignore": ".env*\nsecrets/\ndata/\ndist/\n*.log\n" };

test("an ignored file that a command overwrote or deleted comes back, and no record or patch holds it", async () => {
  const secrets = { ".env": "PRIVATE-ONE", ".env.local": "PRIVATE-TWO", "secrets/deep/key": "PRIVATE-THREE" };
  const box = scratch({ ...RULES, ...secrets, "secrets/clone/file": "PRIVATE-FOUR" });
  fs.chmodSync(box.path(".env.local"), 0o600);
  box.commit();
  box.git("init", "-q", "secrets/clone");
  box.git("-C", "secrets/clone", "add", "file");
  await box.model([bash("echo x > .env; rm -r .env.local secrets/deep; : > .env.new; echo >> secrets/clone/file")]);
  expect((await box.run("go")).stderr).toContain("5 files changed");
  const { stdout: diff } = await box.sworn(["diff"]);
  expect(diff).toContain("ignored or large: .env\n");

  expect(await box.sworn(["undo"])).toMatchObject({ code: 0 });
  expect(Object.keys(secrets).map(box.read)).toEqual(Object.values(secrets));
  expect(fs.statSync(box.path(".env.local")).mode & 0o777).toBe(0o600);
  expect(fs.existsSync(box.path(".env.new"))).toBe(false);
  expect(await box.sworn(["redo"])).toMatchObject({ code: 0 });
  expect(box.read(".env")).toBe("x\n");
  expect(diff + contentsUnder(box.path("~/.local/share/sworn"))).not.toContain("PRIVATE-");
  expect(await box.sworn(["verify"])).toMatchObject({ code: 0 });
});

test("build output is no change to undo", async () => {
  const box = scratch({ ...RULES, "dist/a.js": "1", "run.log": "1" });
  await box.model([bash("echo 2 | tee dist/a.js run.log new.log")]);
  const session = await box.start();
  await session.send("go");
  expect(bodies(session, "changes.files")).toEqual([]);
});

test("a file over 8 MB comes back, whether it was large before or after", async () => {
  const large = Buffer.alloc(9e6, "large");
  const box = scratch({ large, small: "small" });
  await box.model([bash("mv large small")]);
  const session = await box.start();
  await session.send("go");
  expect(bodies(session, "changes.files")[0].data).toBeUndefined();
  expect(await session.find("changes").undo()).toMatchObject({ restored: ["large", "small"], kept: [] });
  expect([large.equals(fs.readFileSync(box.path("large"))), box.read("small")]).toEqual([true, "small"]);
});

test("once the copies are gone, undo says that it did only part, and fails", async () => {
  const box = scratch({ ...RULES, ".env": "old", a: "a" });
  await box.model([bash("echo new | tee .env a")]);
  await box.run("go");
  fs.rmSync(box.path("~/.cache/sworn/snapshots"), { recursive: true });
  const { code, stdout } = await box.sworn(["undo"]);
  expect(stdout).toContain("Undid only part of the turn, the changes to 1 file: a\nNot covered by undo: .env\n");
  expect([code, box.read("a")]).toEqual([1, "a"]);
});

test("undo does not pass in silence over a turn that it cannot take back", async () => {
  const box = scratch({ ...RULES, "dist/a.js": "1" });
  await box.model([call("write", { path: "a", content: "a" }), "done", bash("rm -r dist")]);
  const session = await box.start();
  await session.send("go");
  await session.send("go");
  expect(await session.find("changes").undo()).toMatchObject({
    kept: ["dist"],
    text: expect.stringContaining("Changed by a later turn, and not covered by undo: dist"),
  });
});

test("an ignored folder of over 500 entries is not looked into, and undo names it", async () => {
  const fill = (folder, length) => Object.fromEntries(Array.from({ length }, (_, n) => [`${folder}/${n}`, "old"]));
  const box = scratch({ ...RULES, ...fill("data", 501), ...fill("secrets", 500) });
  await box.model([bash("echo new | tee data/7 secrets/7"), call("write", { path: "data/8", content: "new" })]);
  await box.run("go");
  const { stdout } = await box.sworn(["undo"]);
  expect(stdout).toContain("Not covered by undo: data/8\nNot looked into, so any change there stays: data/\n");
  expect(["data/7", "secrets/7"].map(box.read)).toEqual(["new\n", "old"]);
});

test("a save made while a command ran is named by undo, and outlasts the chance to redo", async () => {
  const box = scratch({ "notes/mine": "old" });
  await box.model([bash("touch began; until [ -e go ]; do sleep 0.01; done"), "done", bash("echo later > notes/mine")]);
  const session = await box.start();
  const turn = session.send("go");
  await vi.waitFor(() => fs.statSync(box.path("began")), 20_000);
  box.write("notes/mine", "my save");
  box.write("go", "");
  await turn;
  const text = await session.command("/undo");
  expect(text).toContain("3 files: began, go, notes/mine\n");
  await session.send("go");
  expect(fs.readFileSync(`${/its copy is in (.*)/.exec(text)[1]}/notes/mine`, "utf8")).toBe("my save");
});

test("a file whose first change has lost its copy is not taken back to the middle of the turn", async () => {
  const box = scratch({ ...RULES, ".env": "old" });
  await box.model([bash("echo middle > .env"), bash("echo new > .env")]);
  const session = await box.start({ snapshots: "step" });
  await session.send("go");
  const cache = box.path("~/.cache/sworn/snapshots");
  fs.rmSync(join(cache, fs.readdirSync(cache)[0], "shelf", bodies(session, "changes.files")[0].shelved.name));
  expect(await session.find("changes").undo()).toMatchObject({ restored: [] });
  expect(box.read(".env")).toBe("new\n");
});

test("a large file that keeps changing is copied only until that has taken 256 MB", async () => {
  const box = scratch({ ...RULES, ".env": "old", "data/db": "" });
  fs.truncateSync(box.path("data/db"), 64 * 2 ** 20);
  await box.model([...Array(4).fill(bash("touch data/db")), bash("echo new > .env")]);
  const session = await box.start({ snapshots: "step" });
  await session.send("go");
  expect(await session.find("changes").undo()).toMatchObject({ restored: [".env"], kept: ["data/db"] });
});

test("undo names a guarded path that a command was allowed to write", async () => {
  const box = scratch({ ".husky/pre-commit": "old", a: "old" });
  box.commit();
  box.git("config", "core.hooksPath", ".husky");
  await box.model([call("bash", { command: "echo new | tee a .husky/pre-commit", write: [".husky"] })]);
  const session = await box.start({ permissions: { allow: ["write(.husky)"] } });
  await session.send("go");
  expect(box.read(".husky/pre-commit")).toBe("new\n");
  expect(await session.find("changes").undo()).toMatchObject({ restored: ["a"], kept: [".husky"] });
});

test("the shelf keeps 30 days and 1 GB, the newest first", () => {
  const box = scratch();
  const shelf = new Shelf(box.cwd);
  const aged = (days: number, size: number) => {
    const name = shelf.put(new Uint8Array());
    const time = new Date(Date.now() - days * 86_400_000);
    fs.truncateSync(box.path(name), size);
    fs.utimesSync(box.path(name), time, time);
    return name;
  };
  const [newer] = [aged(29, 1), aged(31, 1)];
  shelf.prune();
  expect(fs.readdirSync(box.cwd)).toEqual([newer]);
  const newest = aged(1, 2 ** 30);
  shelf.prune();
  expect(fs.readdirSync(box.cwd)).toEqual([newest]);
});
