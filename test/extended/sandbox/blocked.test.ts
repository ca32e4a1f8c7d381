// A machine that blocks user namespaces, made by a namespace of the test's own in which no more may be created.
import { execFile } from "node:child_process";
import { existsSync, rmSync } from "node:fs";
import { expect, test } from "vitest";
import { probeLandlock } from "../../../src/plugins/workspace/launchers/landlock.ts";
import { BIN, bash, scratch } from "../../support/index.ts";

const BLOCK = `echo 0 >/proc/sys/user/max_user_namespaces && exec "$@"`;

test("with no namespaces nothing runs, until the user accepts Landlock alone", async () => {
  const box = scratch({ "~/.ssh/id": "DUMMY-SECRET", "~/draft": "" });
  const sworn = (...args: string[]) =>
    new Promise<string>((resolve) => {
      const argv = ["-Ur", "sh", "-c", BLOCK, "sh", process.execPath, BIN, ...args];
      execFile("unshare", argv, { cwd: box.cwd, env: box.env }, (_, out) => resolve(out)).stdin?.end();
    });
  const run = async (...first: any[]) => {
    const { url } = await box.model([...first, bash("touch inside ../outside; cat ~/.ssh/id"), { text: "Done." }]);
    return sworn("run", "--json", "--base-url", url, "--model", "scripted", "Go.");
  };
  expect(await run()).toMatch(/No sandbox works here.*Allow user namespaces/);
  expect(existsSync(box.path("inside"))).toBe(false);
  if (!(await probeLandlock())) return;

  expect(await sworn("doctor")).toMatch(/failed +sandbox.*doctor --accept/);
  expect(await sworn("doctor", "--accept")).toMatch(/warning +sandbox +NOT SO: the machine's network/);
  // Landlock is given the home folder's entries by name. One goes, and then a new shell is needed.
  const endShell = () => {
    rmSync(box.path("~/draft"));
    return bash(`: $$; kill "$PPID"`);
  };
  const events = await run(bash("true"), endShell);
  expect(events).toMatch(/"by":"landlock".*"network":false/);
  expect(events).not.toContain("DUMMY-SECRET");
  expect([existsSync(box.path("inside")), existsSync(box.path("../outside"))]).toEqual([true, false]);
});
