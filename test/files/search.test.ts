import { execFileSync } from "node:child_process";
import { mkdirSync, symlinkSync } from "node:fs";
import { expect, test } from "vitest";
import { glob } from "../../src/plugins/search/glob.ts";
import { grep } from "../../src/plugins/search/grep.ts";
import { driven } from "./support.ts";

const files = {
  ".gitignore": "out\n*.gen.ts\n",
  "out/a.ts": "needle",
  "src/x.gen.ts": "needle",
  "src/b.ts": "one\r\nNeedle(it's)\r\n",
  "src/deep/a.ts": "needle",
  ".github/c.yml": "needle",
  "[id]/page.md": "-v",
};

test("grep and glob respect git's ignores, and take any pattern as text", async () => {
  const { use, box } = await driven(files);
  const text = async (tool: string, args: any) => (await use(tool, args)).text;
  expect(await text("grep", { pattern: "needle" })).toBe(".github/c.yml\n1:needle\n\nsrc/deep/a.ts\n1:needle");
  expect(await text("grep", { pattern: "needle", ignoreCase: true, glob: "*.{ts,js}", filesOnly: true })).toBe(
    "src/b.ts\nsrc/deep/a.ts",
  );
  expect(await text("grep", { pattern: "e(it's", literal: true, context: 1 })).toBe("src/b.ts\n1-one\n2:Needle(it's)");
  expect(await text("grep", { pattern: "-v", path: "[id]" })).toBe("[id]/page.md\n1:-v");
  expect(await text("grep", { pattern: "$(echo needle)" })).toBe("No matches.");
  expect(await text("grep", { pattern: "(" })).toMatch(/unclosed group/);
  expect(await text("glob", { pattern: "*.ts" })).toBe("src/b.ts\nsrc/deep/a.ts");
  expect(await text("glob", { pattern: "src/*.ts" })).toBe("src/b.ts");
  expect(await text("glob", { pattern: box.path("src/**/a.ts") })).toBe("src/deep/a.ts");
  expect(await text("glob", { pattern: "*", path: "[id]" })).toBe("[id]/page.md");

  box.write("flood", "needle and more\n".repeat(200_000));
  const flood = await text("grep", { pattern: "more" });
  expect(flood).toMatch(/more matches/);
  expect(flood.length).toBeLessThan(13_000);
});

test("a search does not see what the sandbox hides", async () => {
  const { use, box } = await driven({ "~/.ssh/key": "needle" });
  symlinkSync(box.path("~/.ssh"), box.path("link"));
  for (const path of [box.home, "link", "."]) {
    expect((await use("grep", { pattern: "need", path })).text).not.toContain("needle");
  }
});

test("on a machine with no ripgrep, grep and find do the work", async () => {
  const { session, box } = await driven(files);
  mkdirSync(box.path("bin"));
  for (const name of ["grep", "find"]) {
    symlinkSync(execFileSync("bash", ["-c", `type -P ${name}`], { encoding: "utf8" }).trim(), box.path(`bin/${name}`));
  }
  const local = session.main.workspace;
  const workspace = Object.create(local, {
    exec: {
      value: (line: string, options: any) =>
        local.exec(`PATH=$PWD/bin; ${line.replace(/^rg='.*?'/, "rg=/none")}`, options),
    },
  });
  const context: any = { workspace, signal: new AbortController().signal };
  expect(await grep.run({ pattern: "N(ee)+", glob: "**/*.ts" } as never, context)).toBe("src/b.ts:2:Needle(it's)");
  expect(await glob.run({ pattern: "src/**/a.ts" } as never, context)).toBe("src/deep/a.ts");
});
