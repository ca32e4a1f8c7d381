// The verifier's reader is fuzzed in test/verify. These are the readers that list a record and continue it.
import { readFileSync, writeFileSync } from "node:fs";
import fc from "fast-check";
import { expect, test } from "vitest";
import { listSessions } from "../../src/sdk/sessions.ts";
import { call, scratch } from "../support/index.ts";

test("a mangled record can be listed, and is refused untouched or opens as a start of what it was", async () => {
  const box = scratch({ a: "a" });
  await box.model([call("read", { path: "a" })]);
  const agent = box.agent();
  const first = await agent.start();
  await first.send("go");
  await first.close();
  const path = box.recordPath();
  const whole = readFileSync(path);
  const junk = fc.oneof(
    fc.uint8Array(),
    fc.nat(whole.length).map((at) => whole.subarray(at, at + 300)),
  );
  const property = fc.asyncProperty(fc.nat(whole.length), fc.nat(400), junk, async (at, cut, added) => {
    const mangled = Buffer.concat([whole.subarray(0, at), added, whole.subarray(at + cut)]);
    writeFileSync(path, mangled);
    await listSessions(agent);
    const opened = await agent.open(first.id).catch((error) => error);
    if (opened instanceof Error) {
      expect([opened, readFileSync(path).equals(mangled)]).toMatchObject([{ code: "tampered" }, true]);
      return;
    }
    const kept = opened.state.events.findLastIndex(
      ({ seq, commitment }) => commitment === first.state.events[seq]?.commitment,
    );
    await opened.close();
    expect(kept).toBeGreaterThan(0);
    expect(opened.state.events.slice(0, kept + 1)).toEqual(first.state.events.slice(0, kept + 1));
  });
  await fc.assert(property, { seed: 1729, numRuns: 150 });
});

test("an event with more labels than a line can hold is refused, and the record still opens", async () => {
  const box = scratch();
  await box.model([]);
  const session = await box.start();
  const labels = Array.from({ length: 257 }, (_, n) => `l${n}`);
  await expect(session.send("go", { labels })).rejects.toThrow("over 256 labels");
  await session.send("go", { labels: labels.slice(1) });
  await session.close();
  expect(await box.sworn(["verify", box.recordPath()])).toMatchObject({ code: 0 });
});
