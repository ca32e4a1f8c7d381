import { readFileSync, writeFileSync } from "node:fs";
import { expect, test } from "vitest";
import { tool, z } from "../../src/index.ts";
import { primitives } from "../../src/plugin/primitives.ts";
import { checkRecord } from "../../src/proof/index.ts";
import { blobsFrom } from "../../src/verify/bundle.ts";
import { holdsContent, hollowOut, planRemoval } from "../../src/verify/hollow.ts";
import { describe, verifyFile } from "../../src/verify/index.ts";
import { call, scratch } from "../support/index.ts";

const input = z.object({});
let asked = 0;
const options = {
  price: "3,15",
  budget: "5",
  tools: [
    tool({ name: "act", description: "Acts.", input, run: () => "acted" }),
    tool({ name: "look", description: "Looks.", input, readOnly: true, run: () => "seen" }),
    tool({ name: "retry", description: "Retries.", input, repeatable: true, run: () => "again" }),
  ],
  plugins: [
    {
      name: "gate",
      setup: () => ({
        provides: { approver: { ask: async () => ({ allow: asked++ % 2 === 0, by: "test" }) } },
        policies: [
          (action: any) => (action.tool?.name === "act" ? { decision: "ask" as const, reason: "It acts." } : undefined),
        ],
      }),
    },
  ],
};

/** A session with approvals, a refusal, a cut-off reply, an aside, a mask, a branch, a subagent and a cancel. */
async function eventful() {
  const box = scratch();
  const calls = ["look", "act", "act", "retry", "missing"].map((name) => ({ name, args: {} }));
  const script = [
    { calls },
    { ...call("act"), stop: "length" as const },
    "One.",
    "Summary.",
    "Two.",
    "Three.",
    "Four.",
  ];
  const model = await box.model([...script, { hang: true }]);
  const session = await box.start(options);
  const { main } = session;
  await session.send("First.");
  const leaf = main.state.leaf!;
  await main.aside("Sum up.");
  const mask = main.append({
    kind: "mask",
    body: { reason: "test", texts: [{ seq: main.state.context[0].seq, text: "Short." }] },
  });
  await session.send("Second.");
  main.append({ kind: "unmask", body: { mask: mask.seq } });
  await session.lane("child", { from: { lane: "main" }, inherit: true }).send("Third.");
  await main.branch(leaf);
  await session.send("Fourth.");
  const hung = session.send("Fifth.");
  await expect.poll(() => model.requests.length).toBe(script.length + 1);
  await Promise.all([session.cancel(), hung]);
  await session.close();
  const verify = (bytes: Uint8Array, blobs = session.blobs) =>
    verifyFile(bytes, { keys: [session.state.key!] }, primitives, { blobs });
  return { box, bytes: readFileSync(box.recordPath()), verify };
}

test("a session that crashed after any commit, or inside the next, is resumed and verifies", async () => {
  const { box, bytes, verify } = await eventful();
  for (const [at, { end }] of (await checkRecord(primitives, bytes)).heads.entries()) {
    writeFileSync(box.recordPath(), bytes.subarray(0, end + (at % 2) * 150));
    const session = await box.open(options);
    await session.resume();
    await session.close();
    const report = await verify(readFileSync(box.recordPath()));
    expect([report.ok, report.claims.integrity.status], describe(report)).toEqual([true, "verified"]);
  }
});

test("with any one body withheld no claim fails, and only the salts that would give it away go too", async () => {
  const { bytes, verify } = await eventful();
  const { events } = await checkRecord(primitives, bytes);
  const sources = { primitives, evidence: { blobs: blobsFrom() } };
  const spans = events.filter(({ kind }) => kind === "span").map(({ seq }) => seq);
  for (const { seq, kind, lane } of events.filter(holdsContent)) {
    const removal = await planRemoval(events, new Set([seq]), sources);
    const report = await verify(hollowOut(bytes, new Set(removal.events)));
    expect([report.ok, report.claims.integrity.status], `${kind} ${seq}: ${describe(report)}`).toEqual([
      true,
      "verified",
    ]);
    if (kind === "message" && lane === "child") {
      expect(removal.events.filter((gone) => spans.includes(gone)).map((gone) => events[gone].lane)).toEqual(["child"]);
    }
  }
});
