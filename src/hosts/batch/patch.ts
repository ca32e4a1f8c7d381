// A task's patch. A masked secret would be applied as its placeholder, so a file whose diff shows one is left out whole.
import { binaryPatch, objectFormat } from "../../plugin/binary-patch.ts";
import { type Change, formatChanges, textIn } from "../../plugin/changes.ts";
import { findSecrets } from "../../plugin/index.ts";

/** Only a password in a URL is shorter. It may be an ordinary word, so it is known by the `:` and `@` around it. */
const DISTINCT_LENGTH = 12;

/** Secrets are looked for in the whole file, since a hunk may show too little of one to know it by. */
async function showsSecret({ path, before, after }: Change, diff: string, known: readonly string[]): Promise<boolean> {
  const sides = [before, after].flatMap((side) => side ?? []);
  // A binary patch holds both versions whole, and encoded.
  const isBinary = sides.some((side) => textIn(side) === undefined);
  for (const text of [path, ...sides.map(({ bytes }) => new TextDecoder().decode(bytes))]) {
    const lines = (await findSecrets(text, known)).flatMap(([start, end]) =>
      end - start < DISTINCT_LENGTH ? text.slice(start - 1, end + 1) : (text.slice(start, end).match(/\S.*/g) ?? []),
    );
    if (lines.some((line) => isBinary || diff.includes(line))) return true;
  }
  return false;
}

interface PatchRules {
  prefix?: string;
  /** The commit that the task started from. */
  base?: string;
  secrets: readonly string[];
  /** Paths that the label policy keeps from export. */
  barred: Set<string>;
}

export async function patchOf(files: Change[], { prefix, base, secrets, barred }: PatchRules) {
  const diffs: string[] = [];
  const withheld: string[] = [];
  for (const file of files) {
    const diff = await formatChanges([file], { prefix, binary: binaryPatch(objectFormat(base)) });
    if (barred.has(file.path) || (await showsSecret(file, diff, secrets))) withheld.push(file.path);
    else diffs.push(diff);
  }
  return { patch: Buffer.from(diffs.join("")), withheld };
}
