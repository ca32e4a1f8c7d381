import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { primitives } from "../../src/plugin/index.ts";
import { notarialText, parseNotarial } from "../../src/proof/notarial.ts";
import { verifyFile } from "../../src/verify/file.ts";
import { readBundle, verify } from "../../src/verify/index.ts";
import { bash, call, scratch } from "../support/index.ts";
import { newKey, pack, unpack } from "./forger.mjs";
import { spec, trust } from "./spec.ts";

test("a record that is all branches is refused at the stated limit", async () => {
  const [first] = unpack(readFileSync(new URL("../../spec/golden/chat.jsonl", import.meta.url)));
  const key = newKey();
  const integrityOf = async (length: number) => {
    const branches = Array.from({ length }, (_, parent) => ({ kind: "branch", parent, body: {} }));
    return (await verifyFile(pack([first, ...branches], key), { keys: [key.text] }, primitives)).claims.integrity;
  };
  expect((await integrityOf(300)).status).toBe("verified");
  expect(await integrityOf(7000)).toMatchObject({
    status: "failed",
    cause: expect.stringContaining("verifier's limit"),
  });
});

test("a notary's note may have 16,384 characters", () => {
  const key = newKey();
  const grant = (client: string) =>
    key.note(notarialText("grant", { id: "0".repeat(32), session: "s", key: "k", client, spent: "0", time: 0 }));
  const ofLength = (length: number) => parseNotarial(primitives, "grant", grant("x".repeat(length - grant("").length)));
  expect(ofLength(16_384)).toBeDefined();
  expect(ofLength(16_385)).toBeUndefined();
});

test("a bundle may have 64 cosigned checkpoints", async () => {
  const evidence = readBundle(primitives, spec("golden/notarised.sworn"));
  const note = evidence.attachments.get("heads/cosigned/0")!;
  const withCopies = async (length: number) => {
    const copies = Array.from({ length }, (_, at) => [`heads/cosigned/${at}`, note] as const);
    const attachments = new Map([...evidence.attachments, ...copies]);
    return (await verify({ ...evidence, attachments }, trust, primitives)).claims.witnessed;
  };
  expect((await withCopies(64)).status).toBe("verified");
  expect(await withCopies(65)).toMatchObject({ status: "failed", cause: expect.stringContaining("over 64") });
});

test("erase and --withhold point out results and file versions with the same text", async () => {
  const box = scratch({ "a.txt": "Jane Roe, 12 Mill Lane\n", "b.txt": "something else entirely\n" });
  await box.model([
    call("read", { path: "a.txt" }),
    bash("grep -Hn Roe a.txt"),
    bash("cat b.txt"),
    bash("cp a.txt c.txt"),
  ]);
  const session = await box.start();
  await session.send("Go");
  await session.close();
  const seqs = (kind: string) => session.state.events.filter((event) => event.kind === kind).map(({ seq }) => seq);
  const [read, grep] = seqs("result");
  const expected = `with some of the same text: events ${grep}, ${seqs("changes.files")}.`;
  expect((await box.sworn(["export", "--withhold", `${read}`])).stdout).toContain(expected);
  expect((await box.sworn(["erase", session.id, `${read}`])).stdout).toContain(expected);
});
