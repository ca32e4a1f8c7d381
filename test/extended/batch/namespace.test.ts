import { afterAll, expect, test } from "vitest";
import { scratch } from "../../support/index.ts";
import { startPostgres, startTemporal } from "./servers.ts";

const [postgres, temporal] = await Promise.all([startPostgres(), startTemporal()]);
afterAll(() => Promise.all([postgres.close(), temporal.close()]));

test("a worker names a namespace that Temporal does not have", { timeout: 300_000 }, async () => {
  const { url } = await postgres.database();
  const flags = ["--temporal", temporal.address, "--postgres", url, "--namespace", "misspelt"];
  const { code, stderr } = await scratch().sworn(["worker", ...flags]);
  expect(code).toBe(1);
  expect(stderr).toMatch(/Cannot take tasks from Temporal: .*Namespace misspelt/);
});
