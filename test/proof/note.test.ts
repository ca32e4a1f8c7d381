import { Point } from "@noble/ed25519";
import { expect, test } from "vitest";
import { primitives } from "../../src/plugin/primitives.ts";
import { decodeBase64, formatKey, isSignedBy, parseCheckpoint, parseKey, parseNote } from "../../src/proof/index.ts";
import { portablePrimitives } from "../../src/verify/portable.ts";
import { newKey } from "../verify/forger.mjs";

test.each([
  ["Node", primitives],
  ["portable", portablePrimitives],
])("the %s primitives check a note, and refuse any other text or signature", async (_, used) => {
  const signer = newKey("example.com/log");
  const key = parseKey(used, signer.text)!;
  const note = parseNote(used, signer.note("one\n\ntwo é\n"))!;
  const [line] = note.signatures;
  expect(await isSignedBy(used, note, key)).toBe(true);
  expect(await isSignedBy(used, { ...note, text: "one\n" }, key)).toBe(false);
  expect(await isSignedBy(used, note, parseKey(used, newKey("example.com/log").text)!)).toBe(false);
  for (const signature of [line.signature.subarray(1), line.signature.with(3, line.signature[3] ^ 1)]) {
    expect(await isSignedBy(used, { ...note, signatures: [{ ...line, signature }] }, key)).toBe(false);
  }
});

test("every point of low order is refused as a key", () => {
  const generator = Point.fromHex("26e8958fc2b227b045c3f489f2ef98f0d5dfac05d3c63339b13802886d53fc05");
  const points = [generator];
  while (!points.at(-1)!.is0()) points.push(points.at(-1)!.add(generator));
  expect(points).toHaveLength(8);
  const unreduced = ["ed", "ee"].map((low) => Buffer.from(`${low}${"ff".repeat(30)}7f`, "hex"));
  for (const bytes of [...points.map((point) => point.toBytes()), ...unreduced]) {
    expect(parseKey(primitives, formatKey(primitives, "weak", bytes))).toBeUndefined();
  }
});

test("base64 with junk or spare bits is refused", () => {
  expect(decodeBase64(primitives, "QQ==")).toEqual(Buffer.from("A"));
  for (const text of ["QR==", "QQ", "Q Q=", "QQ==QQ==", "-_-_"]) expect(decodeBase64(primitives, text)).toBeUndefined();
});

test("a note may have 100 signatures, but no control character", () => {
  const note = newKey().note("text\n");
  const line = note.slice("text\n\n".length);
  expect(parseNote(primitives, note + line.repeat(99))?.signatures).toHaveLength(100);
  expect(parseNote(primitives, note + line.repeat(100))).toBeUndefined();
  expect(parseNote(primitives, newKey().note("te\txt\n"))).toBeUndefined();
});

test("a checkpoint has an origin, a plain size and a whole root", () => {
  const root = Buffer.alloc(32).toString("base64");
  expect(parseCheckpoint(primitives, `log\n10\n${root}\nextension\n`)).toMatchObject({ origin: "log", size: 10 });
  for (const text of [`\n1\n${root}\n`, `log\n01\n${root}\n`, "log\n1\nQQ==\n", `log\n1\n${root}\n\nx\n`]) {
    expect(parseCheckpoint(primitives, text)).toBeUndefined();
  }
});
