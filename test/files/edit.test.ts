import fc from "fast-check";
import { expect, test } from "vitest";
import { applyEdits, type Edit, editsOf, placeholder } from "../../src/rules/edit.ts";

const apply = (file: string | Buffer, ...edits: Edit[]) => Buffer.from(applyEdits(Buffer.from(file), edits).bytes);

test.each([
  ["a BOM and CRLF", "\ufeffa\r\nb\r\nc\r\n", "a\nb", "a\nx\ny", "\ufeffa\r\nx\r\ny\r\nc\r\n"],
  ["mixed line ends", "1\n2\r\n3\n4\r\n5\n", "2\n3\n4", "two\n3\nfour", "1\ntwo\r\n3\nfour\r\n5\n"],
  ["a line added to CRLF", "a\r\nb", "b", "b\nc", "a\r\nb\r\nc"],
  ["a match that starts at a line end", "a\r\nb\r\nc", "\nb", "\nx", "a\r\nx\r\nc"],
  ["a line deleted from CRLF", "a\r\nb\r\nc", "\nb", "", "a\r\nc"],
  ["line ends changed on purpose", "a\r\nb\r\n", "a\r\n", "a\n", "a\nb\r\n"],
  ["curly quotes", "“keep” say(“hi”) it’s", 'say("hi")', 'say("bye")', '“keep” say("bye") it’s'],
  ["tabs", "\tkeep\n\tif x:\n\t\tgo\n", "    if x:\n        go", "\tstop ", "\tkeep\n\tstop \n"],
  ["trailing spaces", "k  \na  \nb\n", "a\nb", "c", "k  \nc\n"],
  ["an exact match beside a loose one", '“a” "a"', '"a"', "b", "“a” b"],
  ["dollar signs", "a", "a", "$& $1 $$", "$& $1 $$"],
])("%s", (_, file, old, text, expected) => {
  expect(apply(file, { old, new: text }).toString()).toBe(expected);
});

test.each([
  ["a\na\n", "a", /2 places \(lines 1, 2\)/],
  ["aaa", "aa", /2 places/],
  ["“a” „a“", '"a"', /2 places/],
  ["if x:\n        go", "if x:\n    go", /not found/],
  ["a".repeat(500), "aa", /many places/],
  ["a", "", /empty/],
])("refuses case %#", (file, old, message) => {
  expect(() => apply(file, { old, new: "x" })).toThrow(message);
});

test("several edits apply in order, and a failure names its edit", () => {
  expect(apply("a a b", { old: "a", new: "c", all: true }, { old: "c b", new: "d" }).toString()).toBe("c d");
  expect(() => apply("a", { old: "a", new: "b" }, { old: "a", new: "c" })).toThrow(/^Edit 2/);
  expect(() => editsOf({ old: "a" })).toThrow(/both/);
});

test("any bytes around an exact or loose match survive", () => {
  const around = fc.uint8Array({ maxLength: 200 }).map((bytes) => Buffer.from(bytes));
  const forms = fc.constantFrom('<<"one"\n    two>>', "<<“one” \r\n\ttwo>>");
  const holds = fc.property(around, forms, around, (head, middle, tail) => {
    const edited = apply(Buffer.concat([head, Buffer.from(middle), tail]), { old: '<<"one"\n    two>>', new: "é" });
    expect(edited).toEqual(Buffer.concat([head, Buffer.from("é"), tail]));
  });
  fc.assert(holds, { seed: 1, numRuns: 200 });
});

test("a placeholder matches its secret, and each keeps its own value", () => {
  const [one, two] = [placeholder(1, 4), placeholder(2, 4)];
  const file = "A=aaaa\r\nB=bbbb\r\n";
  expect(apply(file, { old: `A=${one}\nB=${two}`, new: `C=${two}` }).toString()).toBe("C=bbbb\r\n");
  expect(() => apply(file, { old: "A=", new: `A=${one}` })).toThrow(/stands for a secret/);
  expect(() => apply(file, { old: `A=${one}\nB=${one}`, new: "" })).toThrow(/not found/);
  expect(() => apply(file, { old: one, new: "", all: true })).toThrow(/places/);
});

test("a placeholder with nothing around it matches no arbitrary bytes", () => {
  const mask = "[masked secret #1, 10 bytes]";
  const edited = (file: string, old: string) =>
    Buffer.from(applyEdits(Buffer.from(file), [{ old, new: "X" }]).bytes).toString();
  expect(() => edited("K=0123456789\n", mask)).toThrow(/Add nearby text/);
  expect(edited("K=0123456789\n", `K=${mask}`)).toBe("X\n");
  expect(edited("a\r\nK=0123456789\r\n", `\nK=${mask}`)).toBe("aX\r\n");
});
