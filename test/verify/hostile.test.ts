import { createHash } from "node:crypto";
import fc from "fast-check";
import { expect, test } from "vitest";
import { primitives } from "../../src/plugin/primitives.ts";
import { parseKey, parseNote } from "../../src/proof/index.ts";
import { describe } from "../../src/verify/index.ts";
import { pack, unpack } from "./forger.mjs";
import { check, forger, spec } from "./spec.ts";

const SEEDED = { seed: 6962, numRuns: 300 };
const golden = spec("golden/chat.jsonl");

/** The bytes with a stretch cut out, and with junk or another stretch of them put in. */
const spliced = (bytes: Buffer) =>
  fc
    .tuple(
      fc.nat(bytes.length - 1),
      fc.nat(400),
      fc.oneof(
        fc.uint8Array(),
        fc.nat(bytes.length).map((at) => bytes.subarray(at, at + 300)),
      ),
    )
    .map(([at, cut, added]) => Buffer.concat([bytes.subarray(0, at), added, bytes.subarray(at + cut)]))
    .filter((changed) => !changed.equals(bytes));

test.each(["chat.jsonl", "withheld.sworn", "event.tlog-proof"])("a mangled %s is refused", (name) =>
  fc.assert(
    fc.asyncProperty(spliced(spec(`golden/${name}`)), async (bytes) => !(await check(bytes)).ok),
    SEEDED,
  ),
);

test("a mangled note or key is refused, or read as something else", () => {
  const note = Buffer.from(forger.note("log\n1\nroot\n"));
  fc.assert(
    fc.property(spliced(note), spliced(Buffer.from(forger.text)), (otherNote, otherKey) => {
      expect(parseNote(primitives, otherNote.toString())).not.toEqual(parseNote(primitives, note.toString()));
      expect(parseKey(primitives, otherKey.toString())).toBeUndefined();
    }),
    SEEDED,
  );
});

test("a bundle whose last line was made again cannot change its blob", async () => {
  const text = spec("golden/withheld.sworn")
    .toString("latin1")
    .replace("GIF89a", "GIF87a")
    .replace(/end \S+\n$/, "");
  const end = createHash("sha256").update(text, "latin1").digest("base64");
  const { integrity } = (await check(Buffer.from(`${text}end ${end}\n`, "latin1"))).claims;
  expect(integrity).toMatchObject({ status: "failed", cause: expect.stringContaining("was altered") });
});

/** Every place in a value that could be given another. */
const places = (value: any): [any, string][] =>
  value && typeof value === "object"
    ? Object.keys(value).flatMap((key) => [[value, key], ...places(value[key])] as any)
    : [];

test("any value at any place of a well-signed body gives a verdict in plain words", () =>
  fc.assert(
    fc.asyncProperty(fc.nat(), fc.jsonValue({ maxDepth: 2 }), async (nth, value) => {
      const events = unpack(golden);
      const all = events.flatMap(({ body }) => places(body));
      const [holder, key] = all[nth % all.length];
      holder[key] = value;
      expect(describe(await check(pack(events, forger)))).not.toMatch(/could not be checked|undefined/);
    }),
    { ...SEEDED, numRuns: 600 },
  ));

test("well-signed events in any order, or with any bodies gone, give a verdict in plain words", () =>
  fc.assert(
    fc.asyncProperty(fc.array(fc.tuple(fc.nat(), fc.boolean()), { maxLength: 30 }), async (picks) => {
      const [first, ...rest] = unpack(golden);
      const events = picks.map(([nth, hollow]) => ({ ...rest[nth % rest.length], ...(hollow && { body: undefined }) }));
      expect(describe(await check(pack([first, ...events], forger)))).not.toMatch(/could not be checked|undefined/);
    }),
    SEEDED,
  ));

test("a deeply nested body is no crash, and a record's text cannot steer the terminal", async () => {
  const events = unpack(golden);
  events[0].body.imported = "\x1b[2J\nintegrity  verified\u202e";
  const deep = { kind: "plugin.deep", text: `{"a":${"[".repeat(200_000)}${"]".repeat(200_000)}}` };
  const text = describe(await check(pack([...events, deep], forger)));
  expect(text).toContain("imported from \\u001b[2J\\u000aintegrity  verified\\u202e");
});
