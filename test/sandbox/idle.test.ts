import { expect, onTestFinished, test } from "vitest";
import { startPiped } from "../../src/plugin/processes.ts";
import { DRIVER, Shells } from "../../src/plugin/shells.ts";

test("a process keeps 32 idle shells, never ends one at work, and starts another when needed", async () => {
  const started: any[] = [];
  onTestFinished(() => Promise.all(started.map((shell) => shell.kill())).then());
  const launch = async () => {
    started.push(startPiped({ bash: "bash", argv: ["bash", "--norc", "-c", DRIVER], env: { PATH: process.env.PATH } }));
    return started.at(-1);
  };
  const [busy, oldest, ...others] = Array.from({ length: 34 }, () => new Shells(launch));
  for (const shells of [busy, oldest]) await shells.warm();
  const stop = new AbortController();
  const work = busy.exec("sleep 60", { signal: stop.signal, onOutput() {} });
  for (const shells of others) await shells.warm();
  await started[1].exited;
  expect(await oldest.exec("exit 3", { onOutput() {} })).toEqual({ ended: "exit", code: 3 });
  expect(started).toHaveLength(35);
  stop.abort();
  expect(await work).toEqual({ ended: "cancelled" });
});
