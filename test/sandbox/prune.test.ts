import { readdirSync, statSync } from "node:fs";
import { expect, test } from "vitest";
import { bash, scratch } from "../support/index.ts";

test("prune deletes only old output, and the session still verifies, exports and goes on", async () => {
  const box = scratch();
  await box.model([bash("seq 9000"), "Done", "Again"]);
  await box.run("Go");
  const stored = () => readdirSync(box.recordPath().replace(/\.jsonl$/, "/output")).length;
  const used = statSync(box.recordPath()).mtimeMs;
  await box.sworn(["prune", "--older-than", "30"]);
  await box.sworn(["prune", "--older-than", "0", "--dry-run"]);
  expect(stored()).toBe(1);
  expect((await box.sworn(["prune", "--older-than", "0"])).code).toBe(0);
  expect(stored()).toBe(0);
  expect(statSync(box.recordPath()).mtimeMs).toBeCloseTo(used, -1);
  expect((await box.sworn(["export", "--out", "all.sworn"])).code).toBe(0);
  for (const more of [[], ["all.sworn"]])
    expect((await box.sworn(["verify", ...more])).stdout).toMatch(/integrity +verified[\s\S]*Pruned: 1 file/);
  expect((await box.run("--continue", "More")).code).toBe(0);
});
