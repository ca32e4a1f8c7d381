import { spawnSync } from "node:child_process";
import { join } from "node:path";
import { expect, test } from "vitest";
import { BIN, scratch } from "../support/index.ts";

test("making a key survives a garbage collection in the middle of its export", () => {
  // Node holds the key's lock while it sets the JWK's fields, so this setter collects at the worst moment.
  const script = `
    const { signingKey } = await import(${JSON.stringify(join(BIN, "../lib/plugin.js"))});
    let collections = 0;
    Object.defineProperty(Object.prototype, "d", {
      set(value) {
        gc();
        collections++;
        Object.defineProperty(this, "d", { value, enumerable: true, writable: true, configurable: true });
      },
    });
    const { key } = await signingKey(process.argv[1], "made");
    console.log(collections > 0, key);`;
  const args = ["--expose-gc", "--input-type=module", "--eval", script, scratch().path("key.json")];
  const { stdout } = spawnSync(process.execPath, args, { encoding: "utf8", timeout: 30_000, killSignal: "SIGKILL" });
  expect(stdout).toMatch(/true.* made\//);
});
