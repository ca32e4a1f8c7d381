// Whatever a server sends, a decoder gives an outcome that can be recorded, and a reply that can be sent back.
import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { isTooDeep, MAX_NESTING } from "../../src/core/nesting.ts";
import { awsFrame } from "../../src/testing/aws-frame.ts";
import { framesFor } from "../../src/testing/index.ts";
import { APIS, bodyOf, decode, reply, routeFor, user } from "./support.ts";

const SEEDED = { seed: 1729, numRuns: 250 };
const ANSWER = {
  reasoning: "Hm",
  text: "Né 😀",
  calls: [{ name: "read", args: { path: "é" } }],
  usage: { input: 9, output: 4 },
};
const odd = fc.oneof(
  fc.jsonValue({ maxDepth: 2 }),
  fc.constantFrom(-1, 0.5, 2 ** 53, "\ud800", "__proto__", { length: 1e9 }),
);

const framesOf = async (api: any) => (await framesFor(api, ANSWER)).map((frame) => Buffer.from(frame));

const places = (value: any): [any, string][] =>
  value && typeof value === "object"
    ? Object.keys(value).flatMap((key) => [[value, key], ...places(value[key])] as any)
    : [];

/** The frame, well formed, with one value of its payload replaced. */
function withValue(api: string, frame: Buffer, nth: number, value: unknown): Buffer {
  const text = (api === "converse" ? frame.subarray(12 + frame.readUInt32BE(4), -4) : frame).toString();
  const start = text.indexOf("{");
  if (start < 0) return frame;
  const payload = JSON.parse(text.slice(start));
  const all = places(payload);
  const [holder, key] = all[nth % all.length];
  holder[key] = value;
  return Buffer.from(api === "converse" ? awsFrame("changed", payload) : `data: ${JSON.stringify(payload)}\n\n`);
}

async function expectSound(api: string, frames: Buffer[], cut: number) {
  const bytes = Buffer.concat(frames);
  const outcome = await decode(api, [bytes]);
  const at = cut % (bytes.length + 1);
  expect(await decode(api, [bytes.subarray(0, at), bytes.subarray(at)])).toEqual(outcome);
  const { parts, usage = {}, message } = JSON.parse(JSON.stringify(outcome.body));
  const { billed, ...counts } = usage;
  expect(Object.values(counts).filter((count: any) => !Number.isSafeInteger(count) || count < 0)).toEqual([]);
  if (outcome.kind === "failure") {
    expect(message).toMatch(/\w/);
    return;
  }
  for (const { type, text, name, args, id = "" } of parts) {
    for (const field of type === "call" ? [name, args, id] : [text]) expect(field).toBeTypeOf("string");
  }
  const route = routeFor(api);
  expect(await bodyOf(route, [user("go"), reply(route, parts)])).toBeTypeOf("object");
}

describe.each(APIS)("%s", (api) => {
  test("bytes cut out, and junk put in", async () => {
    const bytes = Buffer.concat(await framesOf(api));
    const junk = fc.oneof(
      fc.uint8Array(),
      fc.constantFrom("\n", "\r", "\n\n", "data: ", "\0\0\0\0").map((text) => Buffer.from(text)),
    );
    const property = fc.asyncProperty(fc.nat(bytes.length), fc.nat(200), junk, fc.nat(), (at, gone, added, cut) =>
      expectSound(api, [bytes.subarray(0, at), Buffer.from(added), bytes.subarray(at + gone)], cut),
    );
    await fc.assert(property, SEEDED);
  });

  test("frames in any order, repeated or missing", async () => {
    const frames = await framesOf(api);
    const shuffled = fc.array(fc.constantFrom(...frames), { maxLength: 30, size: "max" });
    await fc.assert(
      fc.asyncProperty(shuffled, fc.nat(), (picked, cut) => expectSound(api, picked, cut)),
      SEEDED,
    );
  });

  test("any value at any place of an event", async () => {
    const frames = await framesOf(api);
    const property = fc.asyncProperty(fc.nat(frames.length - 1), fc.nat(), odd, (index, nth, value) =>
      expectSound(api, frames.with(index, withValue(api, frames[index], nth, value)), nth),
    );
    await fc.assert(property, { ...SEEDED, numRuns: 500 });
  });
});

test("nesting is counted exactly, whatever the strings hold", () => {
  const text = fc.string({ unit: fc.constantFrom('"', "\\", "[", "}", "a") });
  const property = fc.property(text, fc.integer({ min: MAX_NESTING - 2, max: MAX_NESTING + 2 }), (inner, depth) => {
    let value: unknown = inner;
    for (let level = 0; level < depth; level++) value = level % 2 ? [inner, value] : { [inner]: value };
    return isTooDeep(JSON.stringify(value)) === depth > MAX_NESTING;
  });
  fc.assert(property, SEEDED);
  expect(isTooDeep("[".repeat(MAX_NESTING + 1))).toBe(true);
});
