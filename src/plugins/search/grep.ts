import * as z from "zod/mini";
import { SwornError, tool } from "../../plugin/index.ts";
import { capped, runSearch, startOf } from "./run.ts";

/** Files are searched in parallel, so more is gathered than shown, to put it in a stable order. */
const GATHERED = 256 * 1024;

export const grep = tool({
  name: "grep",
  description:
    "Search files for a regular expression, leaving out what git ignores. `glob` narrows the files, `literal` takes " +
    "the pattern as plain text, `context` adds lines around each match, and `filesOnly` lists only names.",
  input: z.object({
    pattern: z.string(),
    path: z.optional(z.string()),
    glob: z.optional(z.string()),
    ignoreCase: z.optional(z.boolean()),
    literal: z.optional(z.boolean()),
    context: z.optional(z.int().check(z.minimum(0), z.maximum(100))),
    filesOnly: z.optional(z.boolean()),
  }),
  readOnly: true,
  access: ({ path }) => ({ read: [path || "."] }),
  async run(query, context) {
    const { pattern, path, glob, ignoreCase, literal, context: around, filesOnly } = query;
    const start = await startOf(path || ".", context);
    if (!start) throw new SwornError("not_found", `${path} does not exist.`);
    const flags = [ignoreCase && "-i", literal && "-F", filesOnly && "-l", around && `-C${around}`];
    const common = [...flags.filter((flag) => typeof flag === "string"), "-Hn", "-e", pattern, "--", start];
    const names = glob?.replace(/^(\.\/|\*\*\/)/, "");
    // `--glob` would bring back files that git ignores, so a pattern for names alone is given as a type.
    const only = !names
      ? []
      : /[/!:]/.test(names)
        ? [`--glob=${glob?.replace(/^\.\//, "")}`]
        : [`--type-add=x:${names}`, "-tx"];
    const ripgrep = [...only, "--glob=!.git", "--heading", "--max-columns=400", "--max-columns-preview", ...common];
    const included = names ? [`--include=${names.split("/").at(-1)}`] : [];
    const skipped = ["--exclude-dir=.git", "--exclude-dir=node_modules"];
    const plain = ["grep", literal ? "-rsI" : "-rsIE", ...included, ...skipped, ...common];

    let output = "";
    const take = (text: string) => {
      output += text;
      return output.length < GATHERED;
    };
    const { complete, failed } = await runSearch(
      { start, ripgrep, plain, walk: ({ grepFiles }) => grepFiles(context.workspace, start, query) },
      take,
      context,
    );
    // Status 2 alone may only mean that a wall hid a file.
    if (failed && /^(rg|grep): /.test(output)) {
      throw new SwornError("invalid", `${output.trim()}\nFix the pattern, or set \`literal\`.`);
    }
    const gap = filesOnly ? "\n" : "\n\n";
    const found = output
      .replace(/^\.\/|\r$/gm, "")
      .replace(/\n$/, "")
      .split(gap)
      .sort()
      .join(gap);
    return capped(found, complete, "There are more matches. Narrow the pattern, path or glob.") || "No matches.";
  },
});
