import { readdirSync, rmSync } from "node:fs";
import { join } from "node:path";
import { setTimeout } from "node:timers/promises";
import { describe, expect, test, vi } from "vitest";
import { Shells } from "../../src/plugin/shells.ts";
import { runningWith, scratch } from "./scratch.ts";

const gather = (stream) => {
  const seen = { text: "", done: Promise.resolve() };
  seen.done = (async () => {
    for await (const chunk of stream) seen.text += chunk;
  })();
  return seen;
};

describe.each(["workspace-write", "danger-full-access"])("%s", (sandbox) => {
  const open = () => scratch({ settings: { sandbox } });

  test("each command has a fresh shell, no input and no terminal", async () => {
    const { sh, root } = await open();
    expect(await sh("cd /; export A=1; f() { :; }; set -e; exec >/dev/null; exit 7")).toMatchObject({ code: 7 });
    const { text } = await sh(
      `cat; echo "$PWD[$A]$(type -t f)" >/dev/stdout; echo $GIT_EDITOR >/dev/stderr; : </dev/tty; printf 'a\\0'`,
    );
    expect(text).toMatch(new RegExp(`^${root}\\[\\]\ntrue\n.*No such device.*\na\0$`));
    expect(await sh("echo 'open")).toMatchObject({ code: 2 });
    expect(await sh("trap 'kill 0' EXIT; echo bye")).toMatchObject({ text: "bye\n" });
    expect(await sh("kill $$; echo alive")).toMatchObject({ code: 143, text: "" });
    expect(await sh("yes | head -1")).toEqual({ ended: "exit", code: 0, text: "y\n" });
    await expect(sh("a\0b")).rejects.toMatchObject({ code: "invalid" });
  });

  test("a child left behind neither holds the call nor lives on, and late output is kept", async () => {
    const { sh, top } = await open();
    expect(await sh(`(exec -a '${top}-stray' sleep 100) & echo ok`)).toMatchObject({
      code: 0,
      strays: true,
      text: "ok\n",
    });
    await expect.poll(() => runningWith(`${top}-stray`)).toBe(0);
    expect((await sh("echo late > >(sleep 0.02; cat)")).text).toBe("late\n");
  });

  test("a stop never lets the next command run, and spares other calls", async () => {
    const { sh, space } = await open();
    const other = sh("until [ -e go ]; do sleep 0.02; done; echo spared");
    for (let round = 0; round < 3; round++) {
      const stop = new AbortController();
      const options = { signal: stop.signal, onOutput: () => stop.abort() };
      expect((await sh("trap '' TERM; echo begun; sleep 100; touch next", space, options)).ended).toBe("cancelled");
    }
    expect((await sh("sleep 100; touch next", space, { timeoutMs: 50 })).ended).toBe("timeout");
    await sh("touch go");
    expect((await other).text).toBe("spared\n");
    expect(await space.stat("next")).toBeUndefined();
  });

  test("a stop ends a command whose shell is too slow to act on it", async () => {
    const { sh, space, top } = await open();
    const stop = new AbortController();
    const options = { signal: stop.signal, onOutput: () => stop.abort() };
    // With $$ in the line, $PPID is the long-lived shell.
    const command = `: $$; kill -STOP $PPID; (echo begun; exec -a '${top}-slow' sleep 100); touch next`;
    expect((await sh(command, space, options)).ended).toBe("cancelled");
    await expect.poll(() => runningWith(`${top}-slow`)).toBe(0);
    expect(await space.stat("next")).toBeUndefined();
  });

  test("a daemon that holds the output open holds neither a stopped call nor a program's reader", async () => {
    const { sh, space, root } = await open();
    // It ends with the scratch folder.
    const daemon = `setsid sh -c 'touch held; echo begun; while [ -e held ]; do sleep 0.1; done'`;
    const stop = new AbortController();
    const options = { signal: stop.signal, onOutput: () => stop.abort() };
    expect(await sh(`${daemon} & wait`, space, options)).toMatchObject({ ended: "cancelled" });
    rmSync(join(root, "held"));
    const flood = new AbortController();
    const slowly = { signal: flood.signal, onOutput: () => setTimeout(1, flood.abort()) };
    expect(await sh("setsid yes & wait", space, slowly)).toMatchObject({ ended: "cancelled" });

    const program = await space.spawn([
      "sh",
      "-c",
      `${daemon} >&2 & until [ -e held ]; do sleep 0.01; done; seq 30000`,
    ]);
    const complaints = gather(program.stderr);
    let text = "";
    for await (const chunk of program.stdout) text += chunk;
    await complaints.done;
    expect(text.split("\n")).toHaveLength(30_001);
  });

  test("a spawned program has its own streams, and ends with the workspace", async () => {
    const { space, close, top } = await open();
    const program = await space.spawn(["sh", "-c", 'cat; echo "$WORD" >&2; exit 3'], { env: { WORD: "it's" } });
    await program.write("in");
    program.endInput();
    expect(await program.exited).toBe(3);
    const [out, err] = [gather(program.stdout), gather(program.stderr)];
    await Promise.all([out.done, err.done]);
    expect([out.text, err.text]).toEqual(["in", "it's\n"]);

    await space.spawn(["bash", "-c", `trap '' TERM; exec -a "$0-kept" sleep 100`, top]);
    await expect.poll(() => runningWith(`${top}-kept`)).toBe(1);
    await close();
    await expect.poll(() => runningWith(`${top}-kept`)).toBe(0);
  });

  test("on a terminal, Ctrl-C stops the command and not its shell", async () => {
    const { space, top } = await open();
    const program = await space.spawn(["bash", "--norc", "-i"], { terminal: { columns: 91, rows: 17 } });
    const seen = gather(program.stdout);
    await program.write(`stty size; (exec -a '${top}-front' sleep 100)\n`);
    await expect.poll(() => runningWith(`${top}-front`)).toBe(1);
    await program.write("\x03");
    await program.write("echo status $?\n");
    await expect.poll(() => seen.text).toMatch(/17 91.*status 130/s);
    await program.kill();

    const plain = await space.spawn(["sh", "-c", "trap 'exit 9' INT; echo ready; while :; do sleep 0.05; done"], {
      terminal: { columns: 80, rows: 24 },
    });
    const said = gather(plain.stdout);
    await expect.poll(() => said.text).toContain("ready");
    await plain.write("\x03");
    expect(await plain.exited).toBe(9);
  });
});

test("a daemon that leaves its process group is ended too", async () => {
  const { sh, top } = await scratch();
  expect(await sh(`setsid bash -c 'exec -a "$0" sleep 100' '${top}-daemon' &>/dev/null &`)).toMatchObject({
    strays: true,
  });
  await expect.poll(() => runningWith(`${top}-daemon`)).toBe(0);
});

test("output that is read long after its program ended is whole, though a daemon holds it open", async () => {
  const { space } = await scratch({ settings: { sandbox: "danger-full-access" } });
  const daemon = `setsid sh -c 'touch held; while [ -e held ]; do sleep 0.1; done'`;
  const program = await space.spawn(["sh", "-c", `${daemon} & until [ -e held ]; do sleep 0.01; done; seq 25000`]);
  let text = "";
  for await (const chunk of program.stdout) {
    await setTimeout(600);
    text += chunk;
  }
  expect(text.split("\n")).toHaveLength(25_001);
});

test("a launcher's failure is not a command's exit status", async () => {
  const { space } = await scratch();
  const shells = new Shells(() => space.spawn(["sh", "-c", "echo no namespaces >&2; exit 1"]));
  await expect(shells.exec("true", { onOutput() {} })).rejects.toMatchObject({
    code: "sandbox",
    message: expect.stringContaining("no namespaces"),
  });
});

test.each([2500, 9000])("a terminal gives all %i lines of a program that ends before they are read", async (count) => {
  const { space } = await scratch();
  const started = await space.spawn(["seq", String(count)], { terminal: { columns: 80, rows: 24 } });
  let text = "";
  for await (const chunk of started.stdout) {
    // The harness is busy, as on a loaded machine.
    if (!text) Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 100);
    text += chunk;
  }
  expect(text.split("\r\n").slice(-2)).toEqual([String(count), ""]);
  expect(text.split("\r\n")).toHaveLength(count + 1);
});

test.runIf(process.platform === "linux")("a command whose output cannot be stored leaves no pipe open", async () => {
  const { sh, space } = await scratch();
  const open = () => readdirSync("/proc/self/fd").length;
  await sh("true");
  const before = open();
  const onOutput = () => Promise.reject(new Error("disk full"));
  for (let n = 0; n < 5; n++) await expect(sh("yes", space, { onOutput })).rejects.toThrow("disk full");
  await sh("true");
  await vi.waitFor(() => expect(open()).toBeLessThanOrEqual(before), 10_000);
});
