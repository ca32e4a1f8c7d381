import { existsSync, symlinkSync } from "node:fs";
import { describe, expect, test } from "vitest";
import { open } from "../../src/plugins/workspace-e2b/transport.ts";
import { bash, bodies, call, scratch } from "../support/index.ts";
import { expectVerified, fakeE2b, passesContract, results } from "./support.ts";

function onE2b(box, fake = fakeE2b(box.home)) {
  box.env.E2B_API_KEY = "e2b_test";
  return { plugins: [{ name: "workspace", setup: (host) => open(host, { root: `${box.root}/far` }, fake.Sandbox) }] };
}

describe("local", () => passesContract(() => ({})));
describe("memory", () => passesContract(() => ({ workspace: { type: "memory" } })));
describe("E2B's stand-in", () => passesContract(onE2b));
describe("composite", () =>
  passesContract(() => ({
    mounts: { new: { type: "memory" }, src: { type: "memory" }, private: { type: "memory" } },
  })));

test("files in memory touch no disk, and are there again after a resume", async () => {
  const box = scratch();
  box.write("~/.config/sworn/config.jsonc", '{"workspace": {"type": "memory", "files": {"a.txt": "one"}}}');
  await box.model([call("edit", { path: "a.txt", old: "one", new: "two" }), bash("ls"), "Done"]);
  expect((await box.run("Go")).code).toBe(0);
  expect(existsSync(box.path("a.txt"))).toBe(false);
  await expectVerified(box);
  const session = await box.open();
  expect(results(session)[1].text).toContain("No command can run");
  expect((await session.main.call("read", { path: "a.txt" })).text).toContain("two");
});

test("a mount takes the files under its path, and a link cannot leave it", async () => {
  const box = scratch({ "a.txt": "on disk" });
  symlinkSync(box.home, box.path("out"));
  const { main } = await box.start({ workspace: { type: "memory" }, mounts: { "/far/disk": { type: "local" } } });
  expect((await main.call("write", { path: "/far/disk/b.txt", content: "new" })).status).toBe("ok");
  expect(box.read("b.txt")).toBe("new");
  expect(await main.workspace.list("/far")).toEqual([{ name: "disk", type: "directory" }]);
  await expect(main.workspace.list("/far/disk/out")).rejects.toMatchObject({ code: "denied" });
  await expect(box.start({ mounts: { ".": { type: "memory" } } })).rejects.toThrow("would cover the workspace");
});

test("grep and glob see into mounts", async () => {
  const inMemory = { type: "memory", files: { "b.txt": "needle" } } as const;
  const box = scratch({ "a.txt": "needle", "vendor/covered.txt": "needle" });
  const { main } = await box.start({ mounts: { "/notes": inMemory, vendor: inMemory } });
  expect((await main.call("grep", { pattern: "needle", path: "/notes" })).text).toBe("/notes/b.txt\n1:needle");
  expect((await main.call("glob", { pattern: "*.txt" })).text).toBe("a.txt\nvendor/b.txt");
});

test("an E2B session records its walls, pauses its sandbox and returns to it", async () => {
  const box = scratch();
  const fake = fakeE2b(box.home);
  await box.model([bash("echo kept >file; seq 9000"), "Done"]);
  const first = await box.start(onE2b(box, fake));
  await first.send("Go");
  const stored = /whole output is in (\S+)/.exec(results(first)[0].text)?.[1] as string;
  expect((await first.main.call("read", { path: stored, offset: 4500, limit: 1 })).text).toContain("4500");
  expect(bodies(first, "workspace.walls")).toMatchObject([{ by: "e2b", writes: false, reads: false, network: true }]);
  await expect(first.main.workspace.within({ network: true }).spawn(["true"])).rejects.toThrow("--allow-network");
  await first.close();
  await expectVerified(box);
  const second = await box.open(onE2b(box, fake));
  expect((await second.main.call("bash", { command: "cat file" })).text).toBe("kept\n");
  expect(fake.log).toMatchObject([["create", { allowInternetAccess: false }], ["pause"], ["connect", "box-1"]]);
});

test("with no commands, grep and glob find what ripgrep does", async () => {
  const files = {
    "a.ts": "one\r\nTwo (x)\r\n3\r\n4\r\n5\r\n6\r\ntwo\r\n",
    "src/b.ts": "two\nthree",
    "src/.c": "two",
    bin: "two\0",
  };
  const [disk, memory] = [
    await scratch(files).start(),
    await scratch().start({ workspace: { type: "memory", files } }),
  ];
  for (const [tool, args] of [
    ["grep", { pattern: "t[wh]" }],
    ["grep", { pattern: "two", ignoreCase: true, context: 1, glob: "*.ts" }],
    ["grep", { pattern: "(x", literal: true, path: "a.ts" }],
    ["grep", { pattern: "two", filesOnly: true, glob: "src/**" }],
    ["glob", { pattern: "*.ts" }],
    ["glob", { pattern: "src/*" }],
  ] as const)
    expect((await memory.main.call(tool, args)).text).toBe((await disk.main.call(tool, args)).text);
  expect((await memory.main.call("grep", { pattern: "(" })).text).toContain("Fix the pattern");
});

test("with no commands, grep names a file that is too large to search", async () => {
  const files = { large: "hit\n".padEnd(9e6), small: "hit" };
  const { main } = await scratch().start({ workspace: { type: "memory", files } });
  expect((await main.call("grep", { pattern: "hit" })).text).toBe(
    "[Over 8 MB, so not searched: large]\n\nsmall\n1:hit",
  );
});
