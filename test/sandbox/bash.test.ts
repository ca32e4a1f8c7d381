import { existsSync } from "node:fs";
import { expect, test } from "vitest";
import { bash, bodies, call, scratch } from "../support/index.ts";
import { runningWith } from "./scratch.ts";

const done = { text: "Done." };

test("results tell status, spill, deadline and wall, and the record states the walls once", async () => {
  const box = scratch();
  await box.model([
    bash("grep x /dev/null"),
    bash("seq 100000"),
    bash(
      "tail -qn1 ~/.local/share/sworn/sessions/*/*/output/* ~/.local/share/sworn/sessions/*/output/* 2>/dev/null; true",
    ),
    call("bash", { command: "echo begun; sleep 100", timeout: 1 }),
    bash("touch ../outside"),
    call("bash", { command: "touch ran", network: true }),
    done,
  ]);
  const session = await box.start({ without: ["jobs"] });
  await session.send("Go.");
  const [grep, long, reread, slow, outside, online] = bodies(session, "result");
  expect(grep).toMatchObject({ status: "error", text: "[Exit code 1]" });
  expect(long.output.size).toBe(588_895);
  expect(reread.text).toBe("100000\n");
  expect(slow.text).toContain("Killed after 1 seconds");
  expect(outside.text).toMatch(/Read-only file system.*write: \[/s);
  expect(online).toMatchObject({ status: "denied", text: expect.stringContaining("--allow-network") });
  expect([existsSync(box.path("ran")), existsSync(box.path("../outside"))]).toEqual([false, false]);
  expect(bodies(session, "workspace.walls")).toMatchObject([{ mode: "workspace-write", network: true, guards: true }]);
  expect(await session.command("/permissions")).toContain("loopback only");
});

test("a wall that git passes with status 0 is explained, and a read-only workspace offers no way past", async () => {
  const box = scratch({ a: "EROFS: Read-only file system" });
  box.commit();
  const textOf = async (command, options) => (await (await box.start(options)).main.call("bash", { command })).text;
  await box.model([]);
  expect(await textOf("git branch x && git branch -d x", {})).toContain("run it again with write:");
  expect(await textOf("cat a", {})).not.toContain("sandbox");
  expect(await textOf("touch b", { sandbox: "read-only" })).toMatch(/\[The workspace is read-only now[^[]*$/);
});

test("an approval opens a folder for that call alone", async () => {
  const box = scratch({ "../other/file": "" });
  await box.model([
    call("bash", { command: "touch ../other/a", write: ["../other"], reason: "notes" }),
    bash("touch ../other/b"),
    done,
  ]);
  const session = await box.start({ interactive: true });
  session.watch((update: any) => {
    if (update.event?.kind === "question") session.answer(update.event.seq, { allow: true, by: "test" });
  });
  await session.send("Go.");
  expect(bodies(session, "result").map(({ status }) => status)).toEqual(["ok", "error"]);
  expect(bodies(session, "call")[0].walls.write).toEqual([box.path("../other")]);
});

test("a jobs plugin takes over a command that outlasts its deadline", async () => {
  const box = scratch();
  await box.model([call("bash", { command: "until [ -e go ]; do sleep 0.02; done; echo later", timeout: 0.05 }), done]);
  let job: any;
  let output = "";
  const adopt = (running) => {
    job = running;
    return {
      note: "It is job 1.",
      onOutput: (chunk) => {
        output += chunk;
      },
    };
  };
  const session = await box.start({ plugins: [{ name: "jobs", setup: () => ({ provides: { jobs: { adopt } } }) }] });
  await session.send("Go.");
  expect(bodies(session, "result")).toMatchObject([{ status: "ok", text: expect.stringContaining("It is job 1.") }]);
  box.write("go", "");
  expect([await job.exited, output]).toEqual([{ ended: "exit", code: 0 }, "later\n"]);
});

test.each(["workspace-write", "danger-full-access"])("nothing survives kill -9 of the harness: %s", async (mode) => {
  const box = scratch();
  await box.model([bash(`trap '' TERM HUP; (exec -a ${box.root} sleep 100) & exec -a ${box.root} sleep 100`)]);
  const run = box.run("--sandbox", mode, "Go.");
  await expect.poll(() => runningWith(box.root)).toBe(2);
  run.child.kill("SIGKILL");
  await expect.poll(() => runningWith(box.root)).toBe(0);
});

test("doctor tries each wall", async () => {
  const { code, stdout } = await scratch().sworn(["doctor"]);
  expect(stdout).toMatch(/ok +sandbox +a test's own server works/);
  expect(stdout).toMatch(/warning +model .*--model/);
  expect(code).toBe(0);
});
