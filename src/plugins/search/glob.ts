import { posix } from "node:path";
import picomatch from "picomatch";
import * as z from "zod/mini";
import { tool } from "../../plugin/index.ts";
import { capped, runSearch, startOf } from "./run.ts";

const GATHERED = 100_000;

/** The folder that the search can start in, and the pattern for what is under it. */
function split(pattern: string, path = "."): { folder: string; rest: string } {
  const { base, glob } = picomatch.scan(pattern, { unescape: true });
  const [fixed, rest] = glob ? [base, glob] : [posix.dirname(base), posix.basename(base)];
  const folder = posix.isAbsolute(fixed) ? fixed : posix.join(path, fixed);
  return { folder, rest: pattern.includes("/") ? rest : `**/${rest}` };
}

export const glob = tool({
  name: "glob",
  description:
    "Find files by a pattern such as src/**/*.ts, leaving out what git ignores. With no slash it matches at any depth.",
  input: z.object({ pattern: z.string().check(z.minLength(1), z.maxLength(1000)), path: z.optional(z.string()) }),
  readOnly: true,
  access: ({ pattern, path }) => ({ read: [split(pattern, path).folder] }),
  async run({ pattern, path }, context) {
    const { folder, rest } = split(pattern, path);
    const start = await startOf(folder, context);
    if (!start) return `No files match: ${folder} does not exist.`;
    const matches = picomatch(rest, { dot: true });
    const prefix = start.endsWith("/") ? start : `${start}/`;
    const found: string[] = [];
    let partial = "";
    const take = (text: string) => {
      const lines = (partial + text).split("\n");
      partial = lines.pop() ?? "";
      for (const line of lines) {
        if (line.startsWith(prefix) && matches(line.slice(prefix.length))) found.push(line.replace(/^\.\//, ""));
      }
      return found.length < GATHERED;
    };
    const ripgrep = ["--files", "--glob=!.git", "--", start];
    const skipped = ["(", "-name", ".git", "-o", "-name", "node_modules", ")", "-prune"];
    const plain = ["find", start, "-mindepth", "1", ...skipped, "-o", "-type", "f", "-print"];
    const { complete } = await runSearch(
      { start, ripgrep, plain, walk: ({ listFiles }) => listFiles(context.workspace, start) },
      take,
      context,
    );
    const more = `${complete ? "" : "Over "}${found.length} files match. Narrow the pattern.`;
    return capped(found.sort().join("\n"), complete, more) || "No files match.";
  },
});
