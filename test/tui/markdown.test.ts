import fc from "fast-check";
import { expect, test, vi } from "vitest";
import { printable } from "../../src/core/text.ts";
import { MarkdownStream } from "../../src/hosts/tui/markdown.ts";
import { diffRows } from "../../src/hosts/view/diff.ts";
import { loadGrammar } from "../../src/hosts/view/highlight.ts";

vi.hoisted(() => delete process.env.NO_COLOR);

const whole = (text: string, width = 40) => new MarkdownStream(width).advance(text, true);
const plain = (text: string) => printable(whole(text).join("\n"));

test("the lines are the same wherever the stream is cut", async () => {
  await loadGrammar("js");
  const pieces = [
    "Some **bold** words",
    "# Title",
    "- item",
    "  - inner",
    "1. one",
    "",
    "```js",
    "```",
    "~~~",
    "/* a",
    "*/ let x = '<';",
    "| a | b |",
    "|---|---|",
    "> said",
    "宽😀",
    "\x1b[31m",
  ];
  const text = fc.array(fc.constantFrom(...pieces), { maxLength: 18 }).map((lines) => lines.join("\n"));
  fc.assert(
    fc.property(text, fc.integer({ min: 1, max: 12 }), (text, step) => {
      const stream = new MarkdownStream(40);
      const lines: string[] = [];
      for (let end = 0; end < text.length; end += step) {
        lines.push(...stream.advance(text.slice(0, end), false));
        stream.tail();
      }
      expect([...lines, ...stream.advance(text, true)]).toEqual(whole(text));
    }),
    { seed: 1, numRuns: 150 },
  );
});

test("lists keep their numbers and depth, and code is left as it is", async () => {
  await Promise.all(["python", "md"].map(loadGrammar));
  expect(plain("1. a\n   - b\n\n     ```\n     *x*\n     ```\n2. c")).toBe("1. a\n   • b\n\n       *x*\n\n2. c");
  expect(plain("1. a\n1. b\n1. c")).toBe("1. a\n2. b\n3. c");
  expect(plain("````md\n```\n# x\n```\n````\n[words](http://a.test)")).toBe(
    "  ```\n  # x\n  ```\n\nwords (http://a.test)",
  );
  expect(whole("```python\nif a < b & c: pass\n```")[0]).toContain("\x1b[35mif\x1b[39m a < b & c");
});

test.each([
  ["paragraph", "word ".repeat(20_000)],
  ["word", "x".repeat(100_000)],
  ["list", "- item\n".repeat(3000)],
  ["table", `| a |\n|---|\n${"| cell |\n".repeat(3000)}`],
  ["block of code", `\`\`\`\n${"code\n".repeat(20_000)}`],
])("what is held back of a very long %s stays small", (_, text) => {
  const stream = new MarkdownStream(80);
  expect(stream.advance(text, false).length).toBeGreaterThan(1000);
  expect(stream.tail().length).toBeLessThan(800);
});

test("a removed line that looks like a file's header is still shown", () => {
  expect(diffRows("--- a/q.sql\n+++ b/q.sql\n@@ -7,2 +7 @@\n--- note\n keep\n")).toEqual([
    { kind: "del", text: "-- note", old: 7 },
    { kind: "same", text: "keep", old: 8, now: 7 },
  ]);
});

test("a word of links that never close is left plain, since reading it would freeze the terminal", () => {
  const word = `**a**${"[a](".repeat(500)}`;
  expect(plain(word).replaceAll("\n", "")).toBe(word);
});
