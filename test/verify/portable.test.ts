import { runInNewContext } from "node:vm";
import { build } from "rolldown";
import { expect, test } from "vitest";
import { spec, trust } from "./spec.ts";

test("built for a browser, the verifier has nothing of the runtime, and runs with no global of Node", async () => {
  const output = { format: "iife", name: "sworn", codeSplitting: false } as const;
  const [chunk] = (await build({ input: "src/verify/index.ts", platform: "browser", write: false, output })).output;
  expect(chunk.imports).toEqual([]);
  const own = chunk.moduleIds.flatMap((id) =>
    id.includes("node_modules") ? [] : (/\/src\/(\w+)\//.exec(id)?.[1] ?? []),
  );
  expect([...new Set(own)].sort()).toEqual(["core", "proof", "rules", "verify", "wire"]);

  const sworn = runInNewContext(`${chunk.code}; sworn`, { TextEncoder, TextDecoder, Uint8Array, atob, btoa, crypto });
  for (const name of ["chat.jsonl", "converse.jsonl", "withheld.sworn"]) {
    const report = await sworn.verifyFile(spec(`golden/${name}`), trust, sworn.portablePrimitives);
    expect([report.ok, report.claims.integrity.status], sworn.describe(report)).toEqual([true, "verified"]);
  }
});
