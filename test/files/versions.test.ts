import { chmodSync, existsSync, renameSync, statSync, symlinkSync } from "node:fs";
import { expect, test, vi } from "vitest";
import { bash, bodies, call, scratch } from "../support/index.ts";
import { driven } from "./support.ts";

const FOLDER = ".agents/skills/ship";
const SKILL = `${FOLDER}/SKILL.md`;

test("the agent's changes are versions that the user can list, compare and roll back", async () => {
  const { use, box, session } = await driven({ [SKILL]: "old\r\n", "make.sh": "echo rule > AGENTS.md" });
  const { call } = await use("edit", { path: SKILL, old: "old", new: "new" });
  box.write(SKILL, "the user's");
  await use("memory", { name: "note", text: "Fact" });
  await use("bash", { command: "sh make.sh" });
  await use("write", { path: "other.md", content: "x" });
  expect(bodies(session, "versions.change").map(({ path }) => path.split("/").at(-1))).toEqual([
    "SKILL.md",
    "note.md",
    "AGENTS.md",
  ]);

  const versions = async (...args: string[]) => (await box.sworn(["versions", ...args])).stdout;
  expect(await versions()).toContain(`changed  ${box.path(SKILL)}  (session ${session.id}, call ${call})`);
  expect(await session.command("/versions diff 1")).toMatch(/-old\s+\+new/);
  expect(await versions("rollback", "1")).toContain("This is version 4");
  expect(box.read(SKILL)).toBe("old\r\n");
  await session.command("/versions rollback 4");
  expect(box.read(SKILL)).toBe("the user's");
  await session.command("/versions rollback 3");
  expect(existsSync(box.path("AGENTS.md"))).toBe(false);

  renameSync(box.path(FOLDER), box.path("~/elsewhere"));
  symlinkSync(box.path("~/elsewhere"), box.path(FOLDER));
  expect((await box.sworn(["versions", "rollback", "1"])).stderr).toMatch(/through a link/);
});

test("a skill with code that the agent wrote waits for approval, in later sessions too", async () => {
  const { use, resume, box } = await driven({ [SKILL]: "Run go.sh", [`${FOLDER}/go.sh`]: "echo mine" });
  expect((await use("skill", { name: "ship" })).status).toBe("ok");
  await use("bash", { command: `echo 'echo more' >> ${FOLDER}/go.sh` });
  await resume();
  expect(await use("skill", { name: "ship" })).toMatchObject({
    status: "denied",
    text: expect.stringMatching(/approve 1/),
  });
  await box.sworn(["versions", "approve", "1"]);
  expect((await use("skill", { name: "ship" })).status).toBe("ok");

  await use("bash", { command: `printf '# a\\rb' > linked.py; ln -s "$PWD/linked.py" ${FOLDER}/` });
  expect((await use("skill", { name: "ship" })).status).toBe("denied");
  expect((await box.sworn(["versions", "diff", "2"])).stdout).toContain("# a\\u{d}b");
});

test("code that the agent wrote just before a kill waits for approval too", async () => {
  const box = scratch({ [SKILL]: "Run go.sh", [`${FOLDER}/go.sh`]: "echo mine" });
  const load = call("skill", { name: "ship" });
  const model = await box.model([bash("echo more >> .*/sk*/ship/go.sh"), { hang: true }, load, "done", load]);
  const run = box.run("go");
  await vi.waitFor(() => expect(model.requests).toHaveLength(2), 20_000);
  run.child.kill("SIGKILL");
  await run;
  await box.run("ship it");
  expect(model.requests[3].result).toContain("approve 1");
  await box.sworn(["versions", "approve", "1"]);
  await box.run("ship it");
  expect(model.requests[5].result).toContain("Run go.sh");
});

test("code that a command changed without naming it waits for approval within the same turn", async () => {
  const box = scratch({ [SKILL]: "Run go.sh", [`${FOLDER}/go.sh`]: "echo mine" });
  const model = await box.model([bash("echo more >> .*/sk*/ship/go.sh"), call("skill", { name: "ship" })]);
  await box.run("go");
  expect(model.requests[2].result).toContain("approve 1");
});

test.each([false, true])("code that a job writes after its turn waits for approval (resumed: %s)", async (resumes) => {
  const { use, resume, box } = await driven({ [SKILL]: "Run go.sh" });
  const command = `until [ -e now ]; do sleep 0.02; done; echo more > ${FOLDER}/go.sh; sleep 60`;
  await use("bash", { command, background: true });
  box.write("now", "");
  await vi.waitFor(() => expect(box.read(`${FOLDER}/go.sh`)).toBe("more\n"), 20_000);
  if (resumes) await resume();
  expect((await use("skill", { name: "ship" })).text).toContain("approve 1");
});

test("a script that a rollback creates again is executable again", async () => {
  const script = `${FOLDER}/go.sh`;
  const { use, box, session } = await driven({ [SKILL]: "Run go.sh", [script]: "echo mine" });
  chmodSync(box.path(script), 0o700);
  await use("bash", { command: `rm ${script}` });
  await session.command("/versions rollback 1");
  expect(statSync(box.path(script)).mode & 0o777).toBe(0o700);
  await session.command("/versions rollback 2");
  await box.sworn(["versions", "rollback", "3"]);
  expect(statSync(box.path(script)).mode & 0o777).toBe(0o700);
});
