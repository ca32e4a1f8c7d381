import { randomUUID } from "node:crypto";
import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { describe, expect, test } from "vitest";
import { eventually, expectVerified, passesContract, results } from "../../reach/support.ts";
import { runningWith } from "../../sandbox/scratch.ts";
import { bash, bodies, call, scratch } from "../../support/index.ts";
import { sshd } from "./sshd.ts";

describe("the contract", () => passesContract(async (box) => ({ workspace: (await sshd(box)).workspace })));

test("one setting moves files, shell, search, terminal and undo, and the record says that no wall stood", async () => {
  const box = scratch();
  const { workspace } = await sshd(box);
  box.write("~/.config/sworn/config.jsonc", JSON.stringify({ workspace }));
  box.env.ONLY_HERE = "local";
  await box.model([
    call("write", { path: "a.txt", content: "one\n" }),
    bash('cat a.txt; echo "$ONLY_HERE${SSH_CONNECTION:+far}"'),
    call("grep", { pattern: "one" }),
    call("terminal", { command: "cat a.txt; tty; exec bash --norc", until: "/dev/pts", timeout: 60 }),
    "Done",
  ]);
  const { code, stderr } = await box.run("Go");
  expect([code, stderr]).toEqual([0, expect.stringContaining("with no sandbox")]);
  expect([readFileSync(`${workspace.root}/a.txt`, "utf8"), existsSync(box.path("a.txt"))]).toEqual(["one\n", false]);
  await expectVerified(box);
  const session = await box.open();
  expect(results(session).map(({ text }) => text)).toEqual(
    [/Created/, /^one\nfar\n$/, /a\.txt.*one/s, /one\n\/dev\/pts/].map((pattern) => expect.stringMatching(pattern)),
  );
  expect(bodies(session, "workspace.walls")).toMatchObject([
    { by: "ssh", machine: "far", writes: false, network: false },
  ]);
  await session.command("/undo");
  expect(existsSync(`${workspace.root}/a.txt`)).toBe(false);
  await session.command("/plan on");
  expect((await session.main.call("bash", { command: "touch b" })).text).toContain("cannot be kept from writing");
});

test("kill -9 ends what runs there, daemons too", async () => {
  const box = scratch();
  box.write("~/.config/sworn/config.jsonc", JSON.stringify({ workspace: (await sshd(box)).workspace }));
  const name = `sleep-${randomUUID()}`;
  const sleep = `bash -c 'exec -a ${name} sleep 600'`;
  await box.model([call("terminal", { command: sleep, timeout: 0 }), bash(`setsid ${sleep} & ${sleep}`), "Done"]);
  const running = box.run("Go");
  await eventually(() => expect(runningWith(name)).toBe(3));
  running.child.kill("SIGKILL");
  await running;
  await eventually(() => expect(runningWith(name)).toBe(0));
  expect((await box.run("--continue")).code).toBe(0);
  await expectVerified(box);
});

test("more programs than one connection may carry still run, and a lost connection is made again", async () => {
  const box = scratch();
  const { workspace, cut } = await sshd(box);
  const { main } = await box.start({ workspace });
  const programs: any[] = [];
  while (programs.length < 12) programs.push(await main.workspace.spawn(["cat"]));
  cut();
  await Promise.all(programs.map(({ exited }) => exited));
  await eventually(async () => expect((await main.call("bash", { command: "echo back" })).text).toBe("back\n"));
});

test("an unknown host key or a missing root is named, and nothing waits for an answer", async () => {
  const box = scratch();
  const { workspace, at } = await sshd(box);
  const list = async (settings) => (await box.start({ workspace: settings })).main.workspace.list(".");
  await expect(list({ ...workspace, root: `${workspace.root}/no` })).rejects.toThrow("No such file or directory");
  writeFileSync(at("known"), "");
  await expect(list(workspace)).rejects.toThrow("Host key verification failed");
});
