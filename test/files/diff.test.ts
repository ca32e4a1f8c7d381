import { applyPatch, parsePatch } from "diff";
import fc from "fast-check";
import { expect, test } from "vitest";
import { unifiedDiff } from "../../src/plugin/diff.ts";

const text = fc.array(fc.constantFrom("a\n", "a\n", "b\n", "\n", "c"), { maxLength: 14 }).map((all) => all.join(""));

test("a diff applies at the lines that it names, with all the context that the file has", () => {
  const property = fc.property(text, text, text, text, (head, old, fresh, tail) => {
    const [before, after] = [head + old + tail, head + fresh + tail];
    const [patch] = parsePatch(unifiedDiff("f", before, after));
    expect(applyPatch(before, patch)).toBe(after);
    const lines = before.match(/[^\n]*\n|[^\n]+/g)?.map((line) => line.replace("\n", "")) ?? [];
    for (const { oldStart, oldLines, lines: marked } of patch.hunks) {
      const shown = marked.filter((line) => /^[ -]/.test(line)).map((line) => line.slice(1));
      expect(shown).toEqual(lines.slice(oldStart - 1, oldStart - 1 + oldLines));
      const signs = marked.map((line) => line[0]).join("");
      if (oldStart > 1) expect(signs).toMatch(/^ {3}/);
      if (oldStart + oldLines <= lines.length) expect(signs).toMatch(/ {3}$/);
    }
  });
  fc.assert(property, { seed: 1, numRuns: 3000 });
});

test("up to 3,000 changed lines are found, and more are shown as a rewrite", () => {
  const file = (added: number) =>
    Array.from({ length: 3001 }, (_, at) => `${at}\n${at < added ? "new\n" : ""}`).join("");
  expect(unifiedDiff("a", file(0), file(3000))).not.toContain("\n-7\n");
  expect(unifiedDiff("a", file(0), file(3001))).toContain("\n-7\n");
});

test("one long insertion is not shown as a rewrite", () => {
  const lines = (sign: string, length: number) => Array.from({ length }, (_, at) => `${sign}${at}\n`).join("");
  const [head, tail] = [lines("a", 500), lines("b", 500)];
  expect(unifiedDiff("a", head + tail, head + lines("new", 10_000) + tail)).not.toMatch(/^-[ab]/m);
});
