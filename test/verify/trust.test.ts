import { expect, test } from "vitest";
import { primitives } from "../../src/plugin/primitives.ts";
import { parseTrust } from "../../src/verify/index.ts";
import { newKey } from "./forger.mjs";

const key = newKey().text;

test("a trust file reads the same however it was saved", () => {
  const text = `// ours\n{\n\n  "keys": ["${key}",], /* a cap */\n  "budget": "2.50"\n}\n`;
  for (const saved of [text, `\uFEFF${text}`, text.replaceAll("\n", "\r\n")]) {
    expect(parseTrust(primitives, saved)).toEqual({ keys: [key], budget: "2.50" });
  }
});

test.each([
  ['{"Keys": []}', '"Keys" is not a known key'],
  ['{"keys": "x"}', '"keys" must be of type array'],
  [`{"keys": ["${key.replace("forger", "other")}"]}`, '"keys.0" is not a sound verifier key'],
  ['{"budget": "two"}', '"budget" must be dollars'],
  ['{\n"keys": [\n', "line 3 is not JSON"],
  ['{"quorum": 2}', "its quorum is 2, and it names fewer witnesses"],
  ["", "line 1 is not JSON"],
  ["[".repeat(200_000), "nested too deeply"],
])("bad trust file %# is refused with its cause", (text, cause) => {
  expect(() => parseTrust(primitives, text)).toThrow(cause);
});
