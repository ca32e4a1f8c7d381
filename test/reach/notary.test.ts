import { randomUUID } from "node:crypto";
import { expect, test } from "vitest";
import { notarised, PROVEN, statuses } from "../notary/support.ts";
import { runningWith } from "../sandbox/scratch.ts";
import { call } from "../support/index.ts";
import { eventually, SERVER, serve } from "./support.ts";

test("a terminal, a language server and a fetch end with kill -9, go on, and verify through a notary", async () => {
  const site = await serve((_, response) => site.seen.length > 1 && response.end("page"));
  const name = `kept-${randomUUID()}`;
  const command = ["bash", "-c", `exec -a ${name} "$0" server.cjs`, process.execPath];
  const config = { privateHosts: [site.host], languageServers: { toy: { command, languages: { ".toy": "toy" } } } };
  const check = call("lsp", { action: "diagnostics", path: "a.toy" });
  const terminal = call("terminal", { command: `echo up; exec -a ${name} sleep 600`, until: "up", timeout: 60 });
  const { box, url, model, audit } = await notarised(
    [terminal, check, call("fetch", { url: site.url }), check, terminal, "Done"],
    {},
    { "server.cjs": SERVER, "a.toy": "BAD", "~/.config/sworn/config.jsonc": JSON.stringify(config) },
  );
  const run = (last: string) => box.sworn(["run", "--notary", url, "--allow-network", last]);
  const first = run("Go");
  await eventually(() => expect([site.seen.length, runningWith(name)]).toEqual([1, 2]));
  first.child.kill("SIGKILL");
  await first;
  await eventually(() => expect(runningWith(name)).toBe(0));
  expect(await run("--continue")).toMatchObject({ code: 0, stdout: "Done\n" });
  await eventually(() => expect(runningWith(name)).toBe(0));
  const [up, bad] = [expect.stringMatching(/^up/), "1:1 error: bad"];
  expect(model.requests.at(-1).results).toEqual([up, bad, `[${site.url}/]\npage`, bad, up]);
  expect(statuses(await audit())).toMatchObject(PROVEN);
});
