import { readdirSync, truncateSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { MAX_STORED } from "../../src/plugin/output.ts";
import { scratch } from "../support/index.ts";

test("a repository that a command makes is guarded from the next command", async () => {
  const { main } = await scratch().start();
  expect((await main.call("bash", { command: "git init -q inner" })).status).toBe("ok");
  expect((await main.call("bash", { command: "echo >inner/.git/hooks/pre-commit" })).text).toContain("Read-only");
});

test.each(["openpgp", "ssh"])("a commit that cannot be signed by %s says what works instead", async (format) => {
  const box = scratch();
  box.commit();
  const config = `[user]\nname=T\nemail=t@example.com\nsigningkey=~/.ssh/key\n[commit]\ngpgsign=true\n[gpg]\nformat=${format}\n`;
  box.write("~/.gitconfig", config);
  const { main } = await box.start();
  const { text } = await main.call("bash", { command: "git commit --allow-empty -m One" });
  const advice = /Commit with `(.*?)`/.exec(text)?.[1];
  expect((await main.call("bash", { command: `${advice} --allow-empty -m One` })).status).toBe("ok");
});

test("a session stores only so much output, counting its earlier runs", async () => {
  const box = scratch();
  const session = await box.start();
  await session.main.call("bash", { command: "true" });
  const earlier = join(session.blobs.outputDir, "earlier.txt");
  writeFileSync(earlier, "");
  truncateSync(earlier, MAX_STORED - 100);
  const first = await session.main.call("bash", { command: "seq 9000" });
  expect([first.output?.size, first.text]).toEqual([100, expect.stringContaining("only the first 100 bytes")]);
  const second = await session.main.call("bash", { command: "seq 9000" });
  expect([second.output, second.text]).toEqual([undefined, expect.stringMatching(/not kept[\s\S]*9000/)]);
});

test("the project's settings change only when that file is opened by name", async () => {
  const path = ".sworn/config.jsonc";
  const box = scratch({ [path]: "{}" });
  const { main } = await box.start();
  expect((await main.call("write", { path, content: "" })).status).toBe("denied");
  await main.call("bash", { command: `echo >${path}; rm -f ${path}; mv .sworn gone; echo >.sworn/other` });
  expect([box.read(path), box.read(".sworn/other")]).toEqual(["{}", "\n"]);
  const opened = await box.start({ permissions: { allow: [`write(${path})`] } });
  expect((await opened.main.call("write", { path, content: "{ }" })).status).toBe("ok");
});

test("a session's temp folder goes with it, read-only folders too", async () => {
  const box = scratch();
  const session = await box.start();
  const command = "mkdir -p $TMPDIR/a/b && touch $TMPDIR/a/b/c && chmod -R a-w $TMPDIR/a";
  expect((await session.main.call("bash", { command: `TMPDIR=\${TMPDIR:-/tmp}; ${command}` })).status).toBe("ok");
  await session.close();
  expect(readdirSync(box.path("~/.cache/sworn/tmp"))).toEqual([]);
});
