import { createHash } from "node:crypto";
import { expect, test, vi } from "vitest";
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

test("freshness is verified by a notary's receipts, and judged by their times", async () => {
  const notary = await notarised([call("read", { path: "a.csv" })], {}, { "a.csv": ROW });
  // The runtime's clock is a year slow, and the notary's is right.
  const then = Date.now() - 365 * 86_400_000;
  const backdating = {
    name: "backdating",
    setup: () => ({
      hooks: {
        open(session: any) {
          const append = session.append.bind(session);
          vi.spyOn(session, "append").mockImplementation((lane, draft: any) => append(lane, { ...draft, time: then }));
        },
      },
    }),
  };
  await notary.agent({ plugins: [backdating] }).run("Read it");
  const evidence = await notary.evidence();
  const versions = { [`sha256:${createHash("sha256").update(ROW).digest("hex")}`]: new Date(then).toISOString() };
  const under = async (age: string) =>
    (await verify(evidence, { ...notary.trust(), versions, maxAge: { "a.csv": age } }, primitives)).claims.freshness;
  expect((await under("400d")).status).toBe("verified");
  expect(await under("7d")).toMatchObject({ status: "failed", cause: expect.stringContaining("maximum age is 7d") });
});
