// After a snapshot taken while the model thinks, `write` and `edit` look at their own file and no other.
import * as fs from "node:fs";
import { join } from "node:path";
import { expect, test, vi } from "vitest";
import { bash, call, scratch } from "../support/index.ts";

const write = (path: string, content: string) => call("write", { path, content });

/** A file that was written a moment before a snapshot is always looked at again. */
async function settled(files) {
  const box = scratch(files);
  const made = Date.now();
  await vi.waitFor(() => expect(Date.now()).toBeGreaterThan(made + 50), 20_000);
  return box;
}

const snapshotTaken = (box) =>
  vi.waitFor(() => {
    const manifest = fs.readdirSync(box.home, { recursive: true }).find((path) => String(path).endsWith(".open"));
    expect(JSON.parse(fs.readFileSync(join(box.home, String(manifest)), "utf8")).idle).toBe(true);
  }, 20_000);

test.each([
  ["a file that the user left alone", "b"],
  ["a file that the user changed", "c"],
  ["a new file", "new"],
  ["a file that the user removed", "gone"],
])("undo spares the user's work when the model then writes %s", async (_, path) => {
  const box = await settled({ a: "a", b: "b", c: "c", gone: "gone" });
  await box.model([
    write("a", "A"),
    async () => {
      await snapshotTaken(box);
      box.write("c", "user");
      fs.rmSync(box.path("gone"));
      return write(path, "agent");
    },
    bash("echo D > d"),
  ]);
  await box.run("go");
  expect([box.read(path), box.read("d")]).toEqual(["agent", "D\n"]);
  await box.sworn(["undo"]);
  const left = fs.readdirSync(box.cwd).map((name) => [name, box.read(name)]);
  expect(Object.fromEntries(left)).toEqual({ a: "a", b: "b", c: "user" });
});

test("a save made while a call waits for approval is the user's", async () => {
  const box = await settled({ a: "a", b: "b", mine: "old" });
  await box.model([{ calls: [bash("echo A > a"), bash("touch b; echo B > b")].flatMap(({ calls }) => calls) }]);
  const ask = async () => {
    await snapshotTaken(box);
    box.write("mine", "user");
    return { allow: true };
  };
  const approver = { name: "approver", setup: () => ({ provides: { approver: { ask } } }) };
  const session = await box.start({ plugins: [approver], permissions: { ask: ["bash(touch *)"] } });
  await session.send("go");
  await session.command("/undo");
  expect(["a", "b", "mine"].map(box.read)).toEqual(["a", "b", "user"]);
});

test("a crash after such a write loses no change, and takes none of the user's", async () => {
  const box = await settled({ a: "a", c: "c" });
  await box.model([
    write("a", "A"),
    async () => {
      await snapshotTaken(box);
      box.write("c", "user");
      return write("new", "agent");
    },
    () => {
      run.child.kill("SIGKILL");
      return { hang: true };
    },
  ]);
  const run = box.run("go");
  await run;
  expect(box.read("new")).toBe("agent");
  await box.sworn(["undo"]);
  expect([box.read("a"), box.read("c"), fs.existsSync(box.path("new"))]).toEqual(["a", "user", false]);
});
