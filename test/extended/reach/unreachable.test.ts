import { mkdirSync } from "node:fs";
import { expect, test } from "vitest";
import { scratch } from "../../support/index.ts";
import { sshd } from "./sshd.ts";

test("a missing root on an SSH machine refuses the message before the model is asked, until it is there", async () => {
  const box = scratch();
  const { workspace } = await sshd(box);
  const model = await box.model(["Done"]);
  const root = `${workspace.root}/later`;
  const session = await box.start({ workspace: { ...workspace, root } });
  await expect(session.send("Go")).rejects.toThrow(`Cannot work in ${root} on far`);
  expect(model.requests).toHaveLength(0);
  mkdirSync(root);
  expect(await session.send("Go")).toMatchObject({ reason: "done" });
});
