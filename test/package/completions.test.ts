import { execFileSync } from "node:child_process";
import { expect, test } from "vitest";
import { scratch } from "../support/index.ts";

test("bash completes commands, and each command's own flags", async () => {
  const { stdout: script } = await scratch().sworn(["completions", "bash"]);
  const complete = (...words: string[]) => {
    const typed = `COMP_WORDS=(sworn ${words.join(" ")}); COMP_CWORD=${words.length}; _sworn; echo "\${COMPREPLY[*]}"`;
    return execFileSync("bash", ["-c", `${script}\n${typed}`], { encoding: "utf8" }).trim();
  };
  expect([complete("verif"), complete("complet"), complete("run", "--bud"), complete("verify", "--bud")]).toEqual([
    "verify",
    "completions",
    "--budget",
    "",
  ]);
});
