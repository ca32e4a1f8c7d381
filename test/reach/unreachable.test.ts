import { expect, test } from "vitest";
import { scratch } from "../support/index.ts";

const onE2b = (more = {}) =>
  scratch({ "~/.config/sworn/config.jsonc": JSON.stringify({ workspace: { type: "e2b" }, ...more }) });

test.each([{}, { mounts: { "/notes": { type: "memory" } } }])(
  "with no key for E2B and the settings %j, a run is refused before the model is asked",
  async (more) => {
    const box = onE2b(more);
    const model = await box.model(["Done"]);
    expect(await box.run("Go")).toMatchObject({ code: 2, stderr: expect.stringContaining("Set E2B_API_KEY") });
    expect(model.requests).toHaveLength(0);
  },
);

test("doctor says that this machine's walls do not hold a remote command", async () => {
  expect((await onE2b().sworn(["doctor"])).stdout).toMatch(/^warning +workspace +Commands run on another machine/m);
});
