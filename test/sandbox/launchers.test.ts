import { expect, test } from "vitest";
import { landlockAlone } from "../../src/plugins/workspace/launchers/landlock.ts";

test.each([
  ["5.15.0-176-generic", false],
  ["6.1.0-28-amd64", false],
  ["6.2.0", true],
  ["6.12.9", true],
  ["10.0.1", true],
])("on Linux %s, that Landlock alone stops writes is recorded as %s", (kernel, writes) => {
  expect(landlockAlone("launcher", kernel).standing.writes).toBe(writes);
});
