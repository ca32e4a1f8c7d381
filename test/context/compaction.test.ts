import fc from "fast-check";
import { expect, test } from "vitest";
import { bodies, call, scratch } from "../support/index.ts";
import { emit, failedClaims, isSummaryRequest } from "./support.ts";

const WINDOW = 16_000;
const small = { contextWindow: WINDOW, tools: [emit] };
const tokensOf = (request: any) => Math.ceil(request.raw.length / 4);
const reasons = (session: any) => bodies(session, "mask").map(({ reason }) => reason);
const overflow = (message: string) => ({ status: 400, json: { error: { code: "context_length_exceeded", message } } });

/** Calls `emit` so many times, then stops. Results under 400 bytes are too small to prune. */
function worker(steps: number, bytes: (step: number) => number, summary: any = "SUMMARY of the work") {
  let step = 0;
  return (request: any) => {
    if (isSummaryRequest(request)) return summary;
    return ++step > steps ? "finished" : call("emit", { tag: step, bytes: bytes(step) });
  };
}

test("2,000 steps finish in a 16,000-token window, keep the first instruction and verify", async () => {
  const box = scratch();
  const model = await box.model(worker(2000, (step) => (step % 97 ? (step * 7919) % 1500 : 11_000)));
  const session = await box.start(small);
  expect(await session.send("FIRST: never touch prod.")).toMatchObject({ reason: "done", text: "finished" });
  expect(Math.max(...model.requests.map(tokensOf))).toBeLessThanOrEqual(WINDOW);
  expect(model.requests.at(-1)?.body.messages).toContainEqual({ role: "user", content: "FIRST: never touch prod." });
  expect(new Set(reasons(session))).toEqual(new Set(["prune", "summary"]));
  expect(reasons(session).length).toBeLessThan(2000 / 8);
  expect(await failedClaims(box, session)).toEqual([]);
}, 120_000);

test("a request extends the one before unless a mask came between, and a summary reuses the warm prefix", async () => {
  const box = scratch();
  const model = await box.model(worker(120, () => 250));
  const session = await box.start(small);
  await session.send("go");
  const extend = model.requests.slice(1).map((request, at) => {
    const before = model.requests[at] as any;
    const shared = before.body.messages.slice(0, isSummaryRequest(before) ? -1 : undefined);
    return JSON.stringify(request.body.messages).startsWith(JSON.stringify(shared).slice(0, -1));
  });
  expect(extend.filter((same) => !same)).toHaveLength(reasons(session).length);
  const asked = model.requests.filter(isSummaryRequest);
  expect(asked.length).toBeGreaterThan(0);
  for (const { n, body } of asked) {
    expect(extend[n - 1]).toBe(true);
    expect(body.tools).toEqual(model.requests[0]?.body.tools);
  }
  const note = model.requests.at(-1)?.body.messages.find(({ content }: any) => content?.includes("SUMMARY of"));
  expect(note.content).toMatch(/^<harness-note from="summary" by-user="no">/);
});

test.each([
  ["empty", { reasoning: "thinking", text: " " }],
  ["cut off", { text: "HALF a summary", stop: "length" }],
  ["a call", { text: "HALF", ...call("emit", { tag: 0, bytes: 1 }) }],
  ["too long", "HALF ".repeat(20_000)],
  ["refused as too large", overflow("Too long.")],
  ["rate limited", { status: 429, json: { error: { message: "Slow down." } } }],
])("a summary that is %s gives way to an outline, which carries the one before", async (_, summary) => {
  const box = scratch();
  const model = await box.model(worker(230, () => 250, summary));
  const session = await box.start(small);
  expect((await session.send("go")).reason).toBe("done");
  const notes = bodies(session, "mask").flatMap(({ span }) => span?.text ?? []);
  expect(notes.length).toBeGreaterThan(1);
  expect(notes.at(-1)).toContain('emit {"tag":1,');
  expect(notes.join()).not.toContain("HALF");
  expect(Math.max(...model.requests.map(tokensOf))).toBeLessThanOrEqual(WINDOW);
  expect(model.requests.filter(isSummaryRequest).length).toBeLessThan(notes.length * 8);
});

test("one huge result is cut before it is sent, and recall finds and rereads all of it", async () => {
  const box = scratch();
  const seqIn = ({ raw }: any) => Number(/\\"event\\":(\d+)/.exec(raw.toString())?.[1]);
  const model = await box.model([
    call("emit", { tag: "big", bytes: 60_000 }),
    call("recall", { query: "end-BIG" }),
    (request) => call("recall", { event: seqIn(request), offset: 59_000 }),
    call("recall", { event: 0 }),
  ]);
  const session = await box.start(small);
  await session.send("go");
  expect(Math.max(...model.requests.map(tokensOf))).toBeLessThan(WINDOW);
  expect(model.requests[1]?.result).toMatch(/^TAG-big[\s\S]*Cut to fit[\s\S]*END-big$/);
  expect(model.requests[2]?.result).toMatch(/^event \d+ \(result\): .*END-big$/);
  expect(model.requests[3]?.result).toMatch(/END-big$/);
  expect(model.requests[4]?.result).toContain("not part of this conversation");
});

test("bulky old arguments are pruned and stay JSON", async () => {
  const box = scratch();
  const model = await box.model(
    Array.from({ length: 12 }, (_, tag) => call("emit", { tag, bytes: 0, pad: "x".repeat(5000) })),
  );
  await (await box.start(small)).send("go");
  const [first] = model.requests.at(-1)?.body.messages.flatMap(({ tool_calls = [] }: any) => tool_calls) ?? [];
  expect(JSON.parse(first.function.arguments)).toEqual({ tag: 0, bytes: 0, pad: expect.stringContaining("recall") });
});

test("project rules, the goal, an active skill and the task list are in every request after a mask", async () => {
  const box = scratch({
    "AGENTS.md": "RULE-ONE",
    ".agents/skills/deploy/SKILL.md": `---\nname: deploy\ndescription: Deploys\n---\nSKILL-BODY ${"step ".repeat(100)}`,
  });
  const work = worker(150, (step) => (step % 2 ? 250 : 900));
  const start = [call("skill", { name: "deploy" }), call("todo", { items: [{ text: "TODO-ITEM" }] })];
  const model = await box.model((request) => start[request.n] ?? work(request));
  const session = await box.start({ ...small, check: "true GOAL" });
  await session.send("go");
  expect(reasons(session)).toContain("summary");
  for (const word of ["RULE-ONE", "true GOAL", "SKILL-BODY", "TODO-ITEM"]) {
    expect(
      model.requests
        .slice(2)
        .filter(({ raw }) => !raw.includes(word))
        .map(({ n }) => `${word} ${n}`),
    ).toEqual([]);
  }
});

test.each([
  ["names it", "This model's maximum context length is 8,192 tokens. However, you sent 9000 tokens.", 1],
  ["does not", "Too long.", 3],
])("a smaller real window is learnt from a server that %s, and kept on resume", async (_, message, most) => {
  const box = scratch();
  const work = worker(120, () => 1200);
  const model = await box.model((request) => (tokensOf(request) > 8192 ? overflow(message) : work(request)));
  const session = await box.start({ tools: [emit] });
  expect((await session.send("go")).reason).toBe("done");
  expect(model.requests.filter((request) => tokensOf(request) > 8192).length).toBeLessThanOrEqual(most);
  await session.close();
  const again = await box.open({ tools: [emit] });
  await again.send("more");
  expect(again.main.state.route?.contextWindow).toBeLessThanOrEqual(8192);
  expect(await failedClaims(box, again)).toEqual([]);
});

test("when the user's messages outgrow the window, the first and the newest stay and the user is told", async () => {
  const box = scratch();
  const model = await box.model(worker(0, () => 0));
  const session = await box.start(small);
  const notices: string[] = [];
  session.watch((update) => update.type === "notice" && notices.push(update.text));
  const text = (n: number) => `MESSAGE-${n} ${"word ".repeat(800)}`;
  for (let n = 0; n < 30; n++) expect((await session.send(text(n))).reason).toBe("done");
  for (const n of [0, 28, 29])
    expect(model.requests.at(-1)?.body.messages).toContainEqual({ role: "user", content: text(n) });
  expect(notices.join()).toContain("no longer all fit");
  expect(Math.max(...model.requests.map(tokensOf))).toBeLessThanOrEqual(WINDOW);
});

test("a message larger than the window is never sent, and does not wedge the session", async () => {
  const box = scratch();
  const model = await box.model(worker(0, () => 0));
  const session = await box.start(small);
  expect(await session.send("word ".repeat(30_000))).toMatchObject({
    reason: "failed",
    message: expect.stringContaining("--context-window"),
  });
  expect(model.requests).toHaveLength(0);
  expect((await session.send("a short one")).reason).toBe("done");
});

test("a wrong usage figure does not make it compact again and again", async () => {
  const box = scratch();
  const work = worker(30, () => 20);
  const model = await box.model((request) => {
    const reply = work(request);
    return { ...(typeof reply === "string" ? { text: reply } : reply), usage: { input: 15_000, output: 1 } };
  });
  const session = await box.start(small);
  expect((await session.send("go")).reason).toBe("done");
  expect(model.requests.length).toBeLessThan(34);
});

test("/compact takes a message sent meanwhile in its stride, and /uncompact restores every byte", async () => {
  const box = scratch();
  const work = worker(10, () => 2000);
  let during: Promise<any> | undefined;
  const model = await box.model((request) => {
    if (isSummaryRequest(request)) during = session.send("typed meanwhile");
    return work(request);
  });
  const session = await box.start({ tools: [emit] });
  expect(await session.command("/context")).toMatch(/tool declarations/);
  expect(await session.command("/compact")).toMatch(/too little/);
  await session.send("go");
  const whole = model.requests.at(-1)?.body.messages;
  expect(await session.command("/context")).toMatch(/^About \d+ of 128000 tokens.*\n.*results: emit/);
  expect(await session.command("/compact the API names")).toMatch(/^Compacted from/);
  expect((await during).reason).toBe("done");
  expect(model.requests.at(-2)?.raw.toString()).toContain("the API names");
  expect(model.requests.at(-1)?.raw.toString()).toMatch(/SUMMARY of.*typed meanwhile/);
  expect(model.requests.at(-1)?.raw.toString()).not.toContain("TAG-1 ");
  await expect(session.command("/uncompact 1")).rejects.toThrow(/not a compaction/);
  await session.command("/uncompact");
  await session.send("again");
  expect(model.requests.at(-1)?.body.messages.slice(0, whole.length)).toEqual(whole);
  expect(await failedClaims(box, session)).toEqual([]);
  const shown = await box.sworn(["show", "--context", "--json"]);
  expect(JSON.parse(shown.stdout).sources[0].name).toBe("results: emit");
});

test("in any window and protocol, work of any size finishes with no request over the window", async () => {
  const sizes = fc.array(fc.oneof(fc.nat(300), fc.nat(6000), fc.nat(90_000)), { minLength: 1, maxLength: 5 });
  const run = fc.record({
    api: fc.constantFrom("chat", "responses", "messages", "gemini"),
    contextWindow: fc.integer({ min: 6000, max: 40_000 }),
    steps: fc.array(fc.record({ sizes, pad: fc.oneof(fc.nat(50), fc.nat(30_000)), say: fc.nat(4000) }), {
      minLength: 12,
    }),
  });
  const holds = fc.asyncProperty(run, async ({ api, contextWindow, steps }) => {
    const box = scratch();
    let at = 0;
    const model = await box.model((request) => {
      const step = isSummaryRequest(request) ? undefined : steps[at++];
      if (!step) return "words";
      const args = (bytes: number, n: number) => ({
        tag: `${at}.${n}`,
        bytes,
        pad: n ? "" : "語".repeat(step.pad / 3),
      });
      return {
        text: "a ".repeat(step.say / 2),
        calls: step.sizes.map((...pair) => ({ name: "emit", args: args(pair[0], pair[1]) })),
      };
    });
    const session = await box.start({ api, contextWindow, tools: [emit] });
    expect(await session.send("FIRST")).toMatchObject({ reason: "done" });
    expect(Math.max(...model.requests.map(tokensOf))).toBeLessThanOrEqual(contextWindow);
    expect(
      model.requests.filter(({ raw }) => !raw.includes('"FIRST"') || raw.includes("No result was recorded")),
    ).toHaveLength(0);
    expect(await failedClaims(box, session)).toEqual([]);
  });
  await fc.assert(holds, { seed: 3, numRuns: Number(process.env.SWORN_RUNS ?? 6), endOnFailure: true });
}, 120_000);

test("a result that is far denser than it looks is cut until the provider takes the request", async () => {
  const box = scratch();
  const model = await box.model(({ result }) => {
    if (result === undefined) return call("emit", { tag: "dense", bytes: 3_000 });
    return result.length > 600 ? overflow("The request exceeds the available context size (2048 tokens)") : "finished";
  });
  const session = await box.start(small);
  expect(await session.send("go")).toMatchObject({ reason: "done", text: "finished" });
  expect(model.requests.at(-1)?.result).toMatch(/^TAG-dense[\s\S]*Cut to fit[\s\S]*END-dense$/);
});
