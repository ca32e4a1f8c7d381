import { expect, test } from "vitest";
import { bodies, call, scratch } from "../support/index.ts";

test.each([
  ["responses", 500, "cut_off"],
  ["responses", 499, "done"],
  ["responses", 900, "done"],
  ["chat", 500, "done"],
])("over %s, a complete reply of %i tokens under a cap of 500 ends as %s", async (api, output, reason) => {
  const box = scratch();
  const usage = { input: 900, output };
  const write = { ...call("write", { path: "a", content: "x" }), usage };
  const model = await box.model([write, { text: "half", usage }, { text: "summary", usage }]);
  const providers = { own: { baseUrl: model.url, api, models: { m: { maxOutput: 500 } } } };
  box.write("~/.config/sworn/config.jsonc", JSON.stringify({ providers }));
  const session = await box.start({ model: "own/m", baseUrl: undefined });
  expect((await session.send("go")).reason).toBe(reason);
  expect(bodies(session, "result")[0].status === "ok").toBe(reason === "done");
  expect((await session.main.aside("Sum up")).body.stop).toBe(reason === "done" ? "end" : "length");
  expect(bodies(session, "reply").map(({ stop }) => stop)).toEqual(["end", "end", "end"]);
  await session.close();
  expect((await box.sworn(["verify"])).code).toBe(0);
});
