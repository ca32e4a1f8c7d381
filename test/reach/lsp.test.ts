import { chmodSync, existsSync } from "node:fs";
import { expect, test } from "vitest";
import { bodies, scratch } from "../support/index.ts";
import { SERVER } from "./support.ts";

test("a user's server checks each edit, sees no denied file, and is started again after a crash", async () => {
  const box = scratch({ "server.cjs": SERVER, secret: "SECRET", "a.toy": "fine" });
  const languageServers = { toy: { command: [process.execPath, "server.cjs"], languages: { ".toy": "toy" } } };
  const { main } = await box.start({ languageServers, permissions: { deny: ["read(secret)"] } });
  const check = async () => (await main.call("lsp", { action: "diagnostics", path: "a.toy" })).text;
  const write = (content: string) => main.call("write", { path: "a.toy", content });
  expect(await check()).toBe("No problems.");
  expect((await write("so BAD")).text).toMatch(/errors in this file:\n1:4 error: bad$/);
  expect((await write("good")).text).not.toContain("error");
  expect((await write("CRASH")).status).toBe("ok");
  expect(await check()).toContain("exit code 7");
  await write("BAD");
  expect(await check()).toBe("1:1 error: bad");
});

test("with no server but the project's own, an edit starts no process", async () => {
  const box = scratch({ "bin/typescript-language-server": "#!/bin/sh\ntouch ran" });
  chmodSync(box.path("bin/typescript-language-server"), 0o755);
  box.env.PATH = `${box.path("bin")}:bin`;
  const session = await box.start();
  expect((await session.main.call("write", { path: "a.ts", content: "bad(" })).text).toBe("Created a.ts (4 bytes).");
  expect((await session.main.call("lsp", { action: "symbols", path: "a.ts" })).text).toContain("npm install -g");
  expect([existsSync(box.path("ran")), bodies(session, "workspace.walls")]).toEqual([false, []]);
});
