import fc from "fast-check";
import { expect, test } from "vitest";
import { Capture } from "../../src/plugin/output.ts";

async function capture(chunks: (string | Buffer)[], options = {}) {
  const stored: Uint8Array[] = [];
  const writer = { path: "/spill", write: async (chunk) => void stored.push(chunk), close: async () => ({}) as any };
  const captured = new Capture({ blobs: { spill: async () => writer }, ...options });
  for (const chunk of chunks) await captured.write(Buffer.from(chunk));
  return { ...(await captured.end()), stored: Buffer.concat(stored).toString(), full: captured.full };
}

function cut(text: string, size: number) {
  const bytes = Buffer.from(text);
  return Array.from({ length: Math.ceil(bytes.length / size) }, (_, at) => bytes.subarray(at * size, (at + 1) * size));
}
const lines = (count: number, line = (at: number) => `ok ${at} - passed`) =>
  Array.from({ length: count }, (_, at) => `${line(at)}\n`).join("");

test("characters and escapes that span chunks come out clean", async () => {
  const raw = "é😀 \x1b[31mred\x1b[0m \x1b]0;title\x07\0x\r\n10%\r100%\r\x1b[K\n";
  expect((await capture(cut(raw, 1))).text).toBe("é😀 red x\n100%\n");
  expect((await capture(["old\rMac\r"])).text).toBe("old\nMac");
});

test("live output holds back half a character or escape", async () => {
  let seen = "";
  const live = new Capture({
    blobs: {} as any,
    progress: (text) => {
      seen += text;
    },
  });
  const pieces = [
    ["a\x1b[3", "a"],
    ["1mb\xc3", "ab"],
    ["\xa9", "abé"],
  ];
  for (const [bytes, shown] of pieces) {
    live.write(Buffer.from(bytes, "latin1"));
    await expect.poll(() => seen).toBe(shown);
  }
});

test("known secrets are masked wherever the chunks are cut", async () => {
  const secrets = ["sk-sk-one", "sk-sk-one-longer", "one-twö"];
  const piece = fc.constantFrom(...secrets, "sk-", "-twö", "one", " ", "s");
  const property = fc.asyncProperty(fc.array(piece), fc.integer({ min: 1, max: 20 }), async (pieces, size) => {
    const raw = `>${pieces.join("")}`;
    const { text } = await capture(cut(raw, size), { secrets });
    for (const secret of secrets) expect(text).not.toContain(secret);
    expect(text).toBe((await capture([raw], { secrets })).text);
    if (!secrets.some((secret) => raw.includes(secret))) expect(text).toBe(raw);
  });
  await fc.assert(property, { seed: 1, numRuns: 500 });
  expect((await capture(cut(`${lines(2000)}sk-sk-one${lines(2000)}`, 7), { secrets })).stored).not.toContain("sk-one");
});

test("long output is kept whole, and the preview has both ends and the path", async () => {
  const whole = lines(100_000);
  const { text, stored } = await capture(cut(whole, 65_536));
  expect(stored === whole).toBe(true);
  expect(text).toMatch(/^ok 0 - passed\n.*passed\n\[.* \/spill \]\nok \d+ .*ok 99999 - passed\n$/s);
  expect(text.length).toBeLessThan(7000);
  expect((await capture(cut("é".repeat(50_001), 999))).text).not.toContain("\ufffd");
  expect(await capture(cut(whole, 1000), { maxBytes: 20_000 })).toMatchObject({
    full: true,
    stored: whole.slice(0, 20_000),
  });
});

test.each([
  "AssertionError [ERR_ASSERTION]: 1 == 2",
  "not ok 7 - adds",
  "  ● cart › adds an item",
  " × cart adds an item 3ms",
  "FAILED tests/test_cart.py::test_add - assert 1 == 2",
  "E   assert 1 == 2",
  "Traceback (most recent call last):",
  "--- FAIL: TestAdd (0.00s)",
  "panic: runtime error: index out of range",
  "./cart.go:12:2: undefined: total",
  "thread 'adds' panicked at src/lib.rs:4:5:",
  "error[E0308]: mismatched types",
  "src/a.ts(3,7): error TS2322: Type 'string' is not assignable",
  "a.c:3:1: error: expected ';'",
  "a.c:(.text+0x5): undefined reference to `f'",
  "make: *** [Makefile:2: all] Error 1",
  "[ERROR] CartTest.adds:12 expected: <1> but was: <2>",
  "java.lang.NullPointerException: cart is null",
  "Program.cs(3,1): error CS1002: ; expected",
  "     Failure/Error: expect(1).to eq 2",
  "PHP Fatal error:  Uncaught TypeError",
  "npm error code ELIFECYCLE",
  "  3:1  error  'a' is not defined  no-undef",
  "Segmentation fault (core dumped)",
  "  2 failing",
])("the preview finds %s in the middle", async (line) => {
  const whole = `${lines(1000)}\x1b[31m\x1b[0m\n${line}\n  at the place\n${lines(1000)}`;
  for (const size of [13, 65_536]) expect((await capture(cut(whole, size))).text).toContain(line);
});

test("noise does not crowd out the failure", async () => {
  const name = (at: number) => at.toString(26).replace(/\d/g, "z");
  const noise = lines(8000, (at) => `✓ handles error ${name(at)}\nERROR retry ${at}\nlog: failed to ping ${name(at)}`);
  const { text } = await capture(
    cut(`${noise}\x1b[31mTypeError\x1b[0m: x is not a function\n  at cart.js:3\n${noise}`, 65_536),
  );
  expect(text).toContain("TypeError: x is not a function\n  at cart.js:3");
  expect(text.length).toBeLessThan(10_000);
});

test("a failure keeps the lines after it, wherever the output is cut", async () => {
  const failure = "TypeError: x is not a function\n  at cart.js:3\n  at main.js:9\n";
  const [before, after] = [lines(4000), lines(4000)];
  const whole = Buffer.from(before + failure + after);
  // Just before it, in it and after it; and so far before that it meets the end of the part that is joined.
  const places = [-5400, -700, -100].flatMap((from) => Array.from({ length: 40 }, (_, step) => from + step * 7));
  for (const place of places) {
    const at = before.length + place;
    expect((await capture([whole.subarray(0, at), whole.subarray(at)])).text, `${place}`).toContain(failure);
  }
});
