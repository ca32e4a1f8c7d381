// Whatever happens to a real session, each request that it sends obeys its protocol, and its record verifies.
import { readFileSync, writeFileSync } from "node:fs";
import fc from "fast-check";
import { expect, test } from "vitest";
import { primitives } from "../../src/plugin/primitives.ts";
import { describe, verify } from "../../src/verify/index.ts";
import { scratch } from "../support/index.ts";
import { checkRules } from "../wire/rules.ts";
import { APIS } from "../wire/support.ts";

const act = fc.record({
  do: fc.constantFrom("send", "cancel", "crash", "branch", "compact", "switch", "cut", "aside"),
  at: fc.nat(999),
});

test("cancelled, crashed, branched, compacted and switched sessions", { timeout: 120_000 }, async () => {
  const protocols = new Set<string>();
  const property = fc.asyncProperty(fc.array(act, { minLength: 8, maxLength: 8 }), async (acts) => {
    const box = scratch();
    const replies: any[] = [];
    const model = await box.model(() => replies.shift() ?? "Done");
    let during: (() => void) | undefined;
    const step = {
      name: "step",
      description: "A step.",
      input: { type: "object" },
      run() {
        during?.();
        return "Stepped";
      },
    };
    const providers = Object.fromEntries(APIS.map((api) => [api, { api, baseUrl: model.url }]));
    const options = {
      baseUrl: undefined,
      model: `${APIS[acts[0].at % 5]}/m`,
      providers,
      contextWindow: 99_000,
      tools: [step],
    };
    let session = await box.start(options);
    const turn = (n: number, stop = "end") => {
      replies.splice(0, 9, {
        reasoning: "Hm",
        stop,
        calls: [1, 2, 3].map((k) => ({ name: "step", id: "same", args: { n, k } })),
      });
      return session.send(`Turn ${n}`);
    };
    await turn(-1);

    for (const [n, { do: what, at }] of acts.entries()) {
      await expect.poll(() => session.main.busy, { interval: 1, timeout: 10_000 }).toBe(false);
      const { context } = session.main.state;
      if (what === "switch") await session.main.setModel(`${APIS[at % 5]}/m`);
      else if (what === "branch") await session.main.branch(at % session.state.events.length);
      else if (what === "aside") await session.main.between(() => session.main.aside("Sum up"));
      else if (what === "compact" && context.length) {
        const span = {
          from: context[(at % context.length) >> 1].seq,
          to: context[at % context.length].seq,
          text: "Summary",
        };
        session.main.append({ kind: "mask", body: { reason: "summary", span } });
      } else if (what === "crash") {
        await session.close();
        const bytes = readFileSync(box.recordPath());
        writeFileSync(box.recordPath(), bytes.subarray(0, bytes.length - 4 * at));
        session = await box.open(options);
      }
      during = what === "cancel" ? () => void session.cancel() : undefined;
      expect((await turn(n, what === "cut" ? "length" : "end")).reason).toBe(during ? "cancelled" : "done");
    }

    await session.close();
    for (const { protocol, raw } of model.requests) checkRules(protocol, raw);
    for (const { protocol } of model.requests) protocols.add(protocol);
    const trust = { keys: [session.state.key as string] };
    const { bytes: record, blobs, id } = await box.agent(options).read();
    const report = await verify({ record, blobs, attachments: new Map(), original: id }, trust, primitives);
    expect([report.ok, report.claims.integrity.status], describe(report)).toEqual([true, "verified"]);
    expect(describe(report)).toMatch(/ (\d+) of \1 requests rebuilt/);
  });
  await fc.assert(property, { seed: 3, numRuns: 10, endOnFailure: true });
  expect(protocols.size).toBe(APIS.length);
});
