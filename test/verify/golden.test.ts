import { createHash } from "node:crypto";
import { describe, expect, test } from "vitest";
import { portablePrimitives, verifyFile } from "../../src/verify/index.ts";
import { newKey, pack, unpack } from "./forger.mjs";
import { check, forger, spec, trust } from "./spec.ts";

const PROTOCOLS = ["chat", "responses", "messages", "gemini", "converse"];
const chat = () => unpack(spec("golden/chat.jsonl"));

describe.each(PROTOCOLS)("the golden %s session", (api) => {
  const bytes = spec(`golden/${api}.jsonl`);

  test("verifies, and the same with the portable primitives", async () => {
    const report = await check(bytes);
    expect(report.claims).toMatchObject({
      integrity: { status: "verified" },
      exchanges: { status: "self-attested", data: { requests: 3, rebuilt: 3 } },
      budget: { status: "self-attested", data: { calls: 3 } },
    });
    expect(await verifyFile(bytes, trust, portablePrimitives)).toEqual(report);
  });

  test("has the digests of the bytes that the server received", () => {
    const events = unpack(bytes);
    const { salt } = events.find(({ kind }) => kind === "span").body;
    const received = spec(`golden/${api}.requests.jsonl`).toString().trimEnd().split("\n");
    expect(events.filter(({ kind }) => kind === "request").map(({ body }) => body.digest)).toEqual(
      received.map((body) =>
        createHash("sha256")
          .update(salt + body)
          .digest("base64"),
      ),
    );
  });
});

test.each([...PROTOCOLS.map((api) => `${api}.jsonl`), "withheld.sworn", "event.tlog-proof"])(
  "%s fails once any one byte is changed",
  async (name) => {
    const bytes = spec(`golden/${name}`);
    expect((await check(bytes)).claims.integrity.status).toBe("verified");
    const passed = [];
    for (const at of bytes.keys()) {
      const copy = Buffer.from(bytes);
      copy[at] ^= 1 << (at % 8);
      if ((await check(copy)).ok) passed.push(at);
    }
    expect(passed).toEqual([]);
  },
  120_000,
);

test("the notarised bundle is proven, and its heads are as the specification has them", async () => {
  const bytes = spec("golden/notarised.sworn");
  const { claims, root } = await check(bytes, { keys: [] });
  for (const claim of ["integrity", "witnessed", "exchanges", "complete", "budget"] as const)
    expect(claims[claim].status, claim).toBe("verified");
  expect(claims.edits.data).toMatchObject({ files: ["a.txt"], observed: [] });
  const tag = createHash("sha256").update(`sworn/head/v1\nnotarised\n${root}`).digest("base64");
  expect(bytes.toString()).toContain(`\n{"root":"${root}","tag":"${tag}"}\n`);
});

test.each(Object.entries<any>(JSON.parse(spec("forgeries/expected.json").toString())))(
  "the forgery %s is caught",
  async (name, { claim, event }) => {
    const { claims } = await check(spec(`forgeries/${name}.jsonl`));
    expect(claims[claim]).toMatchObject({ status: "failed", event });
  },
);

test("a writer made from the specification alone is accepted", async () => {
  expect((await check(pack(chat(), forger))).claims.integrity.status).toBe("verified");
});

test("after a change of signer, both keys must be trusted", async () => {
  const worker = newKey("worker");
  const events = [...chat(), { kind: "key", body: { key: worker.text } }];
  const record = pack(events, forger, worker);
  expect((await check(record, { keys: [forger.text, worker.text] })).ok).toBe(true);
  expect((await check(record)).claims.integrity).toMatchObject({ status: "failed", event: events.length - 1 });
  expect((await check(record, { keys: [worker.text] })).claims.integrity).toMatchObject({ status: "failed", event: 0 });
});

test("the auditor's own ceiling is applied", async () => {
  expect((await check(spec("golden/chat.jsonl"), { budget: "0.10" })).ok).toBe(true);
  expect((await check(spec("golden/chat.jsonl"), { budget: "0.0001" })).claims.budget.status).toBe("failed");
});

test("an import is unproven, and a plugin's own codec is not rebuilt", async () => {
  const events = chat();
  events[0].body.imported = "pi";
  events.find(({ kind }) => kind === "route").body.api = "private";
  expect((await check(pack(events, forger))).claims).toMatchObject({
    integrity: { status: "self-attested", cause: expect.stringContaining("unproven") },
    exchanges: { status: "self-attested", data: { rebuilt: 0 } },
  });
});

test("a request under a quirk of a later Sworn is not rebuilt, and is no forgery", async () => {
  const events = chat();
  events.find(({ kind }) => kind === "request").body.digest = Buffer.alloc(32).toString("base64");
  expect((await check(pack(events, forger))).claims.exchanges.status).toBe("failed");
  events.find(({ kind }) => kind === "route").body.quirks.later = true;
  const { exchanges } = (await check(pack(events, forger))).claims;
  expect(exchanges).toMatchObject({ status: "self-attested", data: { requests: 3, rebuilt: 2 } });
});

test("changed line endings are named as the cause, and do not matter to a proof", async () => {
  const saved = (name: string) => Buffer.from(`\uFEFF${spec(name).toString().replaceAll("\n", "\r\n")}`);
  expect((await check(saved("golden/chat.jsonl"))).claims.integrity.cause).toContain("line endings");
  expect((await check(saved("golden/event.tlog-proof"))).ok).toBe(true);
});
