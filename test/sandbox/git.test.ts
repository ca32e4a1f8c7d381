import { execSync } from "node:child_process";
import { existsSync, readFileSync, rmSync } from "node:fs";
import { expect, test } from "vitest";
import { git, tryGit } from "../../src/plugin/git.ts";
import { IDENTITY, scratch } from "./scratch.ts";

test("the harness's git runs nothing that a project or its submodule configures", async () => {
  const { root: cwd, top } = await scratch();
  const plain = (script: string) =>
    execSync(script, { cwd, env: { PATH: process.env.PATH, HOME: top, ...IDENTITY }, stdio: "pipe" });
  plain(`git init -q . && git init -q sub && echo a >a && echo a >sub/a && git -C sub add a && git -C sub commit -qm one
    git add . && git commit -qm one
    for name in monitor filter subfilter textconv external; do printf '#!/bin/sh\\necho %s >>"${top}/ran"\\n' $name >../$name; chmod +x ../$name; done
    printf '#!/bin/sh\\necho hook >>"${top}/ran"\\n' >.git/hooks/pre-commit; chmod +x .git/hooks/pre-commit
    git config core.fsmonitor ../monitor; git config filter.a=b.clean ../filter; git config diff.x.textconv ../textconv
    git config diff.external ../external; git -C sub config filter.inner.clean ../../subfilter
    echo 'a filter=a=b diff=x' >.gitattributes; echo 'a filter=inner' >sub/.gitattributes; echo b >a; echo b >sub/a`);
  plain("git status; git diff; git diff --no-ext-diff; git commit --allow-empty -qm two");
  expect(new Set(readFileSync(`${top}/ran`, "utf8").trim().split("\n")).size).toBe(6);
  rmSync(`${top}/ran`);
  plain("echo c >a; echo c >sub/a");

  expect(await git(["status", "--short"], { cwd })).toContain(" M a");
  expect(await git(["diff"], { cwd })).toContain("+c");
  await git(["add", "-A"], { cwd });
  await git(["commit", "-m", "three"], { cwd, env: IDENTITY });
  expect(await git(["cat-file", "blob", "HEAD:a"], { cwd })).toBe("c");
  expect(existsSync(`${top}/ran`)).toBe(false);
  expect((await tryGit(["rev-parse", "--verify", "nothing"], { cwd })).code).toBe(128);
  await expect(git(["show", "nothing"], { cwd })).rejects.toThrow(/git show failed/);
});
