import { release } from "node:os";
import { expect, test, vi } from "vitest";
import { acceptLandlockAlone } from "../../src/plugins/workspace/checkup.ts";
import { choose } from "../../src/plugins/workspace/launchers/choose.ts";
import { scratch } from "./scratch.ts";

vi.mock("node:os", async (original) => ({ ...(await original<object>()), release: vi.fn() }));
vi.mock("@deepseek-ai/node-addon-landlock-run", () => ({ launcherPath: () => "/bin/true" }));

test.each([
  ["5.15.0-176-generic", /before Linux 6.2.*danger-full-access/],
  ["6.1.0-28-amd64", /before Linux 6.2.*danger-full-access/],
  ["6.2.0", /^landlock$/],
  ["6.12.9", /^landlock$/],
  ["10.0.1", /^landlock$/],
])("on Linux %s, Landlock alone is used only if it stops truncation", async (kernel, outcome) => {
  const { space, paths } = await scratch();
  vi.mocked(release).mockReturnValue(kernel);
  acceptLandlockAlone(paths);
  const blocked = () => Promise.reject(new Error("blocked"));
  const chosen = choose(space.site, (name) => name, blocked, []);
  expect(await chosen.then(({ standing }) => standing.by, String)).toMatch(outcome);
});
