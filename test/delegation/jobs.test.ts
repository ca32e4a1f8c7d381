import { execFileSync } from "node:child_process";
import { existsSync } from "node:fs";
import { expect, test } from "vitest";
import { bash, bodies, call, scratch } from "../support/index.ts";
import { cast, crash, echo, expectVerified, hangOnce, until } from "./support.ts";

const background = (command: string) => call("bash", { command, background: true });
const jobs = (action: string) => call("jobs", { action, job: 1 });
const GATE = "until [ -e go ]; do sleep 0.05; done";
const LIST = process.platform === "linux" ? "cat /proc/[0-9]*/cmdline 2>/dev/null; true" : "ps -eo args";
const isRunning = (mark: string) => execFileSync("sh", ["-c", LIST], { maxBuffer: 2 ** 26 }).includes(mark);

test("a dev server is reachable from the next call, and neither hangs the run nor outlives it", async () => {
  const box = scratch({
    "server.js": `require("http").createServer((_, r) => r.end("served")).listen(0, "127.0.0.1", function () { require("fs").writeFileSync("port", "" + this.address().port) })`,
    "client.js": `fetch("http://127.0.0.1:" + require("fs").readFileSync("port")).then((r) => r.text()).then(console.log)`,
  });
  await box.model(
    cast({
      main: [
        background(`node ${box.path("server.js")}`),
        bash("until [ -s port ]; do sleep 0.05; done; node client.js"),
        echo,
      ],
    }),
  );
  const { code, stdout, stderr } = await box.run("go");
  expect([code, stdout]).toEqual([0, "served\n"]);
  expect(stderr).toContain("Job 1 was killed when the session closed");
  await expect.poll(() => isRunning(box.path("server.js"))).toBe(false);
  await expectVerified(box);
});

test("a command past its deadline becomes a job, and a wait reports its end once", async () => {
  const box = scratch();
  const release = () => {
    box.write("go", "");
    return jobs("wait");
  };
  const model = await box.model(
    cast({ main: [call("bash", { command: `${GATE}; printf late; exit 3`, timeout: 0.1 }), jobs("read"), release] }),
  );
  await box.agent().run("go");
  const last = model.requests.at(-1);
  expect(last.results[0]).toMatch(/Still running.*job 1/);
  expect(last.results[1]).toContain("has been running");
  expect(last.results[2]).toContain("Job 1 exited with code 3");
  expect(String(last.raw).match(/late\\n/g)).toHaveLength(1);
});

test("the agent wakes when a job ends, to masked output with its call's labels", async () => {
  const key = "sk-test-0123456789abcdefghij";
  const box = scratch({ key });
  box.env.OPENAI_API_KEY = key;
  await box.model(cast({ main: [background(`${GATE}; echo built; cat key`), "started", echo] }));
  const label = {
    name: "label",
    setup: () => ({ policies: [({ type }) => (type === "call" ? { decision: "allow", labels: ["pii"] } : undefined)] }),
  };
  const session = await box.start({ interactive: true, plugins: [label as any] });
  await session.send("go");
  box.write("go", "");
  await until(() => session.main.state.ended?.text.includes("built"));
  expect(session.state.events.findLast(({ kind }) => kind === "message").labels).toContain("pii");
  expect(JSON.stringify(session.state.events)).not.toContain(key);
});

test("the model and the user can kill a job", async () => {
  const box = scratch();
  await box.model(cast({ main: [background(GATE), background(GATE), jobs("kill")] }));
  const session = await box.start({ interactive: true });
  await session.send("go");
  expect(await session.command("/jobs")).toMatch(/Job 1 was killed.*\nJob 2 has been running/);
  await session.command("/jobs kill 2");
  expect(bodies(session, "jobs.end").map(({ how }) => how)).toEqual(["was killed", "was killed by the user"]);
  await expect(session.command("/jobs kill 9")).rejects.toThrow("You have no job 9");
});

test("kill -9 ends a job, and the model is told that its outcome is unknown", async () => {
  const box = scratch({ "job.sh": "touch began; while :; do sleep 0.1; done" });
  const step = hangOnce("ok");
  const model = await box.model(cast({ main: [background(`bash ${box.path("job.sh")}`), step] }));
  await crash(box.run("go"), () => step.reached && existsSync(box.path("began")) && isRunning(box.path("job.sh")));
  await until(() => !isRunning(box.path("job.sh")));
  await box.run("--continue");
  expect(String(model.requests.at(-1).raw)).toMatch(/Job 1 ended when the harness stopped/);
  await expectVerified(box);
});
