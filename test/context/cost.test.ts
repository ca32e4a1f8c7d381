import { readFileSync, writeFileSync } from "node:fs";
import fc from "fast-check";
import { expect, test } from "vitest";
import { parseDollars } from "../../src/index.ts";
import { call, scratch } from "../support/index.ts";
import { emit, failedClaims, isSummaryRequest } from "./support.ts";

const price = "3,15";
const picos = ({ input, output }: any) => BigInt(input) * 3_000_000n + BigInt(output) * 15_000_000n;
const capOf = ({ body }: any): number => body.max_tokens ?? body.max_completion_tokens;

test("a $2 budget buys most of $2, and /budget lets the turn go on", async () => {
  const box = scratch();
  let finish = false;
  await box.model((request) => {
    const usage = { input: Math.ceil(request.raw.length / 4), output: Math.min(300, capOf(request)) };
    return finish ? "finished" : { ...call("emit", { tag: request.n, bytes: 2000 }), usage };
  });
  const session = await box.start({ tools: [emit], price, budget: "2" });
  expect((await session.send("go")).reason).toBe("budget");
  expect(session.state.ledger.spent).toBeLessThanOrEqual(parseDollars("2"));
  expect(session.state.ledger.spent).toBeGreaterThan(parseDollars("1.85"));
  await expect(session.command("/budget 1")).rejects.toThrow("already spent");
  await expect(session.command("/budget lots")).rejects.toThrow("not an amount");
  expect(await session.command("/budget $3")).toMatch(/of \$3.00 is left/);
  finish = true;
  expect((await session.resume())?.reason).toBe("done");
  expect(await session.command("/cost")).toMatch(/scripted: \d+ calls, \d+ tokens in/);
  expect(await failedClaims(box, session)).toEqual([]);
});

test("a budget with an unpriced model is an error, and an unknown cost is not shown as zero", async () => {
  const box = scratch();
  const model = await box.model([]);
  expect(await box.run("go", "--budget", "2")).toMatchObject({ code: 2, stderr: expect.stringContaining("--price") });
  expect(model.requests).toHaveLength(0);
  const session = await box.start();
  await expect(session.command("/budget 2")).rejects.toThrow("--price");
  await session.send("go");
  expect(await session.command("/cost")).toContain("Spent: unknown");
});

test("sworn cost adds up by session, day and model, and counts a fork's history once", async () => {
  const box = scratch();
  await box.model(() => ({ text: "ok", usage: { input: 1000, output: 100 } }));
  await box.run("one", "--price", price);
  await box.run("two", "--price", price, "--fork");
  const rows = async (...args: string[]) =>
    (await box.sworn(["cost", "--json", ...args])).stdout.split("\n").flatMap((line) => (line ? JSON.parse(line) : []));
  expect(await rows()).toMatchObject([1, 1].map((calls) => ({ calls, cost: "4500000000" })));
  expect(await rows("--by", "model")).toMatchObject([
    { model: expect.stringMatching(/scripted$/), cost: "9000000000" },
  ]);
  expect((await box.sworn(["cost", "--by", "day"])).stdout).toMatch(
    /^\d{4}-\d\d-\d\d .*\ntotal +2 +2000 +0 +200 +\$0.0090$/m,
  );
  expect(await rows("--since", "2999-01-01")).toEqual([]);
  expect((await box.sworn(["cost", "--since", "2025-02-30"])).code).toBe(2);
});

test("the provider's bill never passes the budget, whatever happens", async () => {
  const act = fc.oneof(
    { weight: 3, arbitrary: fc.constantFrom("call", "call", "long", "longest", "silent") },
    { weight: 1, arbitrary: fc.constantFrom("overflow", "broken", "broken", "cancel") },
  );
  const run = fc.record({
    acts: fc.array(act, { minLength: 8, maxLength: 30 }),
    cents: fc.integer({ min: 5, max: 400 }),
    lanes: fc.integer({ min: 0, max: 3 }),
    crash: fc.boolean(),
    bytesPerToken: fc.constantFrom(1, 4),
  });
  const seen = { stopped: 0, summaries: 0, crashes: 0 };
  const holds = fc.asyncProperty(run, async ({ acts, cents, lanes, crash, bytesPerToken }) => {
    const box = scratch();
    let billed = 0n;
    let retries = 0; // one at most, since each waits half a second
    let crashed: Buffer | undefined;
    let billedAtCrash = 0n;
    let live: any;
    await box.model((request) => {
      const what = acts[request.n] ?? "stop";
      if (what === "overflow")
        return { status: 400, json: { error: { code: "context_length_exceeded", message: "No." } } };
      // At its worst a provider counts a token for each byte, and writes up to the cap.
      const input = Math.ceil(request.raw.length / bytesPerToken);
      const usage = {
        input,
        output: what === "call" ? 50 : what === "long" ? Math.min(2000, capOf(request)) : capOf(request),
      };
      billed += picos(usage);
      if (crash && request.n === 4) [crashed, billedAtCrash] = [readFileSync(box.recordPath()), billed];
      if (what === "cancel") {
        for (const name of live.state.lanes.keys())
          void live
            .lane(name)
            .cancel()
            .catch(() => {});
        return { hang: true };
      }
      if (isSummaryRequest(request)) seen.summaries++;
      if (what === "stop" || isSummaryRequest(request)) return { text: "ok", usage };
      const reply = { ...call("emit", { tag: request.n, bytes: 6000 }), usage: what === "silent" ? null : usage };
      return (what === "broken" && !retries++ ? { ...reply, cutAfter: 1 } : reply) as any;
    });
    const budget = (cents / 100).toFixed(2);
    const options = { tools: [emit], price, budget, contextWindow: 12_000 };
    live = await box.start(options);
    const all = [live.main, ...Array.from({ length: lanes }, (_, n) => live.lane(`l${n}`, { from: { lane: "main" } }))];
    const ends = await Promise.all(all.map((lane) => lane.send("go")));
    await live.main.cancel();
    await live.command("/compact");
    if (ends.some(({ reason }) => reason === "budget")) seen.stopped++;
    const check = async () => {
      expect(billed).toBeLessThanOrEqual(live.state.ledger.spent);
      expect(live.state.ledger.spent).toBeLessThanOrEqual(parseDollars(budget));
      expect(live.state.ledger.outstanding).toBe(0n);
      expect(await failedClaims(box, live)).toEqual([]);
      await live.close();
    };
    await check();
    if (!crashed) return;
    // The disk as a kill would have left it, with a request in flight.
    seen.crashes++;
    writeFileSync(box.recordPath(), crashed);
    billed = billedAtCrash;
    live = await box.open(options);
    for (const name of live.state.lanes.keys()) live.lane(name, { from: { lane: "main" } });
    await live.resume();
    await check();
  });
  // Whether a random run has room for a summary depends on the size of the prompt.
  const roomy = { acts: Array(8).fill("call"), cents: 400, lanes: 0, crash: false, bytesPerToken: 4 };
  await fc.assert(holds, {
    seed: 7,
    examples: [[roomy]],
    numRuns: Number(process.env.SWORN_RUNS ?? 11),
    endOnFailure: true,
  });
  expect(Object.entries(seen).filter(([, count]) => !count)).toEqual([]);
}, 120_000);
