// Random operations on real sessions. For the long form: SOAK_OPERATIONS=10000 SOAK_SEED=2 npx vitest run test/soak
import { fork } from "node:child_process";
import { once } from "node:events";
import { existsSync, readdirSync, readlinkSync } from "node:fs";
import { fileURLToPath } from "node:url";
import fc from "fast-check";
import { expect, onTestFinished, test } from "vitest";
import { listSessions } from "../../src/index.ts";
import { bash, call, scratch } from "../support/index.ts";

const COUNT = Number(process.env.SOAK_OPERATIONS ?? 400);
const SEED = Number(process.env.SOAK_SEED ?? 1);
const SESSION_LENGTH = Math.min(250, COUNT / 8);
const WEIGHTS = {
  send: 8,
  steer: 4,
  settle: 8,
  pause: 8,
  resume: 1,
  cancel: 3,
  branch: 2,
  compact: 1,
  undo: 2,
  redo: 1,
  model: 2,
  kill: 1,
};

const fault = (status: number, code: string) => ({
  status,
  headers: { "retry-after": "0" },
  json: { error: { code, message: "A scripted fault." } },
});
const repliesFor = (n: number) => [
  ...Array(12).fill(`Answer ${n}`),
  ...Array(4).fill(bash(`echo ${n} >> f${n % 7}.txt; seq ${n % 3000}`)),
  ...Array(3).fill(call("write", { path: `w${n % 5}.txt`, content: `${n}\n` })),
  ...Array(3).fill({
    reasoning: "Both.",
    calls: [n, n + 1].map((i) => ({ name: "read", args: { path: `f${i % 7}.txt` } })),
  }),
  bash(`sleep 300 & echo ${n}; sleep 0.05`),
  call("agent", { task: `Subtask ${n}` }),
  call("bash", { comand: 1 }),
  { ...bash("touch cut"), stop: "length" },
  [
    { ...bash("touch cut"), cutAfter: 1 },
    fault(500, "server_error"),
    fault(401, "invalid_api_key"),
    fault(400, "context_length_exceeded"),
  ][n % 4],
];

/** Processes whose working folder is in the scratch project. */
const processesIn = (folder: string) =>
  (existsSync("/proc") ? readdirSync("/proc") : []).filter((pid) => {
    try {
      return Number(pid) && readlinkSync(`/proc/${pid}/cwd`).startsWith(folder);
    } catch {
      return false;
    }
  });

test("every record verifies, nothing leaks, and memory stays flat", { timeout: 60_000 + COUNT * 500 }, async () => {
  const box = scratch({ "f0.txt": "0\n" });
  box.commit();
  const numbers = fc.sample(fc.noBias(fc.nat(1e6)), { seed: SEED, numRuns: COUNT * 2 });
  const model = await box.model(({ n }) => {
    model.requests[n].raw = Buffer.alloc(0);
    const replies = repliesFor(n);
    return replies[numbers[n % numbers.length] % replies.length];
  });
  const providers = ["chat", "responses", "messages", "gemini"].map((api) => [
    api,
    { api, baseUrl: model.url, models: { scripted: { contextWindow: 24_000, price: "1,4" } } },
  ]);
  const settings = JSON.stringify({ model: "chat/scripted", providers: Object.fromEntries(providers), budget: "1000" });

  async function startWorker() {
    const child = fork(fileURLToPath(new URL("worker.mjs", import.meta.url)), [settings], {
      cwd: box.cwd,
      env: box.env,
      execArgv: ["--expose-gc"],
    });
    onTestFinished(() => void child.kill("SIGKILL"));
    const exited = once(child, "exit");
    const answer = () =>
      new Promise<any>((resolve, reject) => {
        const died = () => reject(new Error("The worker died"));
        child.once("exit", died).once("message", (message) => child.off("exit", died) && resolve(message));
      });
    await answer();
    return {
      ask: (name: string, n = 0) => child.send({ name, n }) && answer(),
      kill: () => child.kill("SIGKILL") && exited,
    };
  }

  const names = Object.entries(WEIGHTS).flatMap(([name, weight]) => Array(weight).fill(name));
  const held: { heap: number; files: number }[] = [];
  const done = new Set<string>();
  let worker = await startWorker();
  for (let i = 1; i <= COUNT; i++) {
    const name = names[numbers[i] % names.length];
    // The second half runs in one process, so that what it leaks adds up.
    const lasting = i > COUNT / 2;
    if (name !== "kill") done.add((await worker.ask(name, numbers[COUNT + i - 1])).refused ? "refused" : name);
    else if (!lasting) worker = await worker.kill().then(startWorker);
    if (i % SESSION_LENGTH === 0) held.push(...[(await worker.ask("rotate")).held].filter(() => lasting));
  }
  const [early, late] = [held[1], held.at(-1)!];
  // What a closed session killed takes a moment to die, and to let go of its pipes. Three connections may be kept alive.
  await expect.poll(() => processesIn(box.cwd).length).toBeLessThanOrEqual(1);
  await expect.poll(async () => (await worker.ask("rotate")).held.files - early.files).toBeLessThanOrEqual(3);
  await worker.kill();
  await expect.poll(() => processesIn(box.cwd)).toEqual([]);

  const sessions = await listSessions(box.agent(), { limit: COUNT });
  for (const { id } of sessions) expect(await box.sworn(["verify", id])).toMatchObject({ code: 0 });
  expect([...done]).toEqual(expect.arrayContaining(["cancel", "branch", "compact", "undo", "model"]));
  expect(existsSync(box.path("cut"))).toBe(false);
  console.log(
    `${sessions.length} sessions, ${model.requests.length} requests. Heap in MB, then open files:`,
    held.map(({ heap, files }) => `${(heap / 1e6).toFixed(1)}/${files}`).join(" "),
  );
  expect(late.heap - early.heap).toBeLessThan(4e6);
});
