import { expect, test } from "vitest";
import { scratch } from "../support/index.ts";

test("with no key for E2B, a run is refused before the model is asked", async () => {
  const box = scratch({ "~/.config/sworn/config.jsonc": '{"workspace": {"type": "e2b"}}' });
  const model = await box.model(["Done"]);
  expect(await box.run("Go")).toMatchObject({ code: 2, stderr: expect.stringContaining("Set E2B_API_KEY") });
  expect(model.requests).toHaveLength(0);
});
