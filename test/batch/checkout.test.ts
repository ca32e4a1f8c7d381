import { chmodSync, existsSync, mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { discardCheckouts, newCheckout } from "../../src/hosts/batch/checkout.ts";

const NOBODY = 65534;

test("a checkout with read-only folders is removed, for a user who is not root", async () => {
  if (process.geteuid?.() === 0) {
    process.seteuid?.(NOBODY);
    onTestFinished(() => process.seteuid?.(0));
  }
  const paths: any = { cache: mkdtempSync(join(tmpdir(), "sworn-checkout-")) };
  const cwd = newCheckout(paths, "one");
  mkdirSync(join(cwd, "mod/pkg"), { recursive: true });
  writeFileSync(join(cwd, "mod/pkg/a.go"), "");
  for (const folder of ["mod/pkg", "mod"]) chmodSync(join(cwd, folder), 0o555);
  await discardCheckouts(paths, "one");
  expect(existsSync(dirname(cwd))).toBe(false);
  rmSync(paths.cache, { recursive: true });
});
