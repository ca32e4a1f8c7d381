import { expect, test } from "vitest";
import { primitives } from "../../src/plugin/index.ts";
import { verify } from "../../src/verify/index.ts";
import { notarised } from "../notary/support.ts";
import { call } from "../support/index.ts";
import { ROW } from "./support.ts";

test("with a notary and the auditor's policy, flows is verified, and the notary is a sink too", async () => {
  const read = call("read", { path: "customers/a.csv" });
  const notary = await notarised([read, "done", read], {}, { "customers/a.csv": ROW });
  const paths = { customers: ["customer"] };
  const toModel = { [`model:${notary.model.url}/*`]: ["customer"] };
  const labels = { paths, sinks: { ...toModel, notary: ["customer"] } };
  const session = await notary.start({ model: "scripted", labels });
  await session.send("Read it");
  await session.close();
  const evidence = await notary.evidence(session.id);
  const flows = async (more: any) => (await verify(evidence, { ...notary.trust(), ...more }, primitives)).claims.flows;
  expect(await flows({ labels })).toMatchObject({ status: "verified", data: { labels: ["customer"] } });
  expect((await flows({})).status).toBe("self-attested");
  expect((await flows({ labels: { paths, sinks: toModel } })).cause).toBe("Data labelled customer went to notary.");

  await (await notary.start({ model: "scripted", labels: { paths, sinks: toModel } })).send("Read it");
  expect(notary.model.requests.at(-1)?.result).toContain("may not go to notary");
});
