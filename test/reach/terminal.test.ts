import { randomUUID } from "node:crypto";
import { existsSync } from "node:fs";
import { expect, test } from "vitest";
import { runningWith } from "../sandbox/scratch.ts";
import { call, scratch } from "../support/index.ts";
import { eventually, expectVerified, results } from "./support.ts";

const SHELL = { command: "PS1='ready> ' bash --norc", until: "ready>", timeout: 20 };

async function start(options = {}, box = scratch()) {
  const session = await box.start(options);
  return { box, session, use: (args) => session.main.call("terminal", { timeout: 20, ...args }) };
}

test("a REPL keeps its state through run, and the session verifies", async () => {
  const box = scratch();
  const model = await box.model([
    call("terminal", { command: "node", until: "\n>", timeout: 20 }),
    call("terminal", { text: "let n = 6", until: "undefined", timeout: 20 }),
    call("terminal", { text: "n * 7", until: "42", timeout: 20 }),
    call("terminal", { keys: ["ctrl-d"], until: "never", timeout: 20 }),
    "Done",
  ]);
  expect((await box.run("Go")).code).toBe(0);
  await expectVerified(box);
  expect(results(await box.open())[3].text).toMatch(/> n \* 7\n42\n.*\n\[It ended with exit code 0\]/);
  expect(JSON.stringify(model.requests[0])).not.toContain("ctrl-a");
});

test("it shows the screen as drawn, what scrolled off it, and no secret that wraps", async () => {
  const box = scratch({ key: `${"x".repeat(110)}0123456789abcdefghijklmnop` });
  box.env.MY_TOKEN = "0123456789abcdefghijklmnop";
  const { use } = await start({}, box);
  await use(SHELL);
  const { text } = await use({ text: "seq 100; printf 'wrong\\rRIGHT\\n'; cat key; echo", until: "ready>" });
  expect(text).toMatch(/\n1\n2\n[\s\S]*\n100\nRIGHT\n/);
  expect(text).not.toMatch(/0123456789|klmnop/);
  await use({ text: "sh -c 'echo $((1+1))go; exec sleep 600'", until: "2go" });
  expect((await use({ until: "never", timeout: 0.05 })).text).toContain("still running");
  expect((await use({ keys: ["ctrl-c"], until: "ready>" })).text).toMatch(/ready> ?$/);
  expect((await use({ keys: ["nonsense"] })).text).toContain("There is no key");
});

test("typing passes the rules, in pieces too, and plan mode stops it", async () => {
  const { box, session, use } = await start({ permissions: { deny: ["bash(touch *)"] } });
  await use(SHELL);
  expect((await use({ text: "touch a" })).status).toBe("denied");
  expect((await use({ keys: ["up", "enter"] })).status).toBe("denied");
  expect((await use({ text: "tou", keys: [] })).status).toBe("ok");
  expect((await use({ text: "ch a" })).status).toBe("denied");
  await use({ keys: ["ctrl-c"], until: "ready>" });
  await session.command("/plan on");
  expect((await use({ text: "echo >a" })).status).toBe("denied");
  expect(existsSync(box.path("a"))).toBe(false);
});

test("a terminal keeps its labels, and takes no typing once the walls have closed in", async () => {
  let verdict: any = { decision: "allow", labels: ["private"] };
  const { session, use } = await start({ plugins: [{ name: "test", setup: () => ({ policies: [() => verdict] }) }] });
  await use(SHELL);
  await session.commit();
  verdict = { decision: "allow", walls: { hide: ["secret"] } };
  expect((await use({ text: "cat secret" })).text).toContain("The walls have changed");
  expect((await use({ close: true })).text).toContain("[Closed]");
  expect(session.state.events.at(-1)?.labels).toContain("private");
});

test("kill -9 leaves no process, and the resumed model is told", async () => {
  const box = scratch();
  const name = `sleep-${randomUUID()}`;
  const command = `trap '' HUP; exec -a ${name} sleep 600`;
  await box.model([call("terminal", { command, until: "never", timeout: 60 }), call("terminal", {}), "Done"]);
  const running = box.run("Go");
  await eventually(() => expect(runningWith(name)).toBe(1));
  running.child.kill("SIGKILL");
  await running;
  await eventually(() => expect(runningWith(name)).toBe(0));
  expect((await box.run("--continue")).code).toBe(0);
  await expectVerified(box);
  const [first, second] = results(await box.open());
  expect([first.status, second.text]).toEqual(["unknown", expect.stringContaining("Terminals end when Sworn stops")]);
});

test("under a label policy a terminal works, and does not see labelled files", async () => {
  const box = scratch({ "customers/a": "PRIVATE" });
  box.commit();
  await box.model([]);
  const { use } = await start({ labels: { paths: { "customers/**": ["customer"] } } }, box);
  await use(SHELL);
  const { status, text } = await use({ text: "cat customers/a", until: "ready>" });
  expect([status, text]).toEqual(["ok", expect.stringContaining("Permission denied")]);
});
