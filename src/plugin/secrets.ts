// Finds secrets in text: the values that are known, and those that have a well-known shape.
import { placeholder } from "../rules/edit.ts";

export type Range = [start: number, end: number];

declare module "./parts.ts" {
  interface Seams {
    /** Masks text that reaches the model by another way than a message or a tool's result. */
    masker: { mask(text: string): Promise<string> };
  }
}

/** Every secret that the patterns find has one of these in it, and ordinary text has none, so they load late or never. */
const SUSPECT =
  /PRIVATE KEY|:\/\/[^\s/:@]{1,256}:[^\s/@]{1,256}@|(?:gh[pousr]|github_pat|npm|lin_api|shp(?:pa|ca|at|ss)|gsk|hf|[rs]k_live)_\w{24}|ops_ey|(?:sk|xai|glpat)-[\w-]{20}|xox[bpaor]-|xapp-|hooks\.slack\.com|SG\.\w{16}|AIza|_authToken=|(?:ACCESS|[aA]ccess)_?(?:KEY|[kK]ey)["']?\s{0,40}[:=]>?\s{0,40}["']?[\w/+=]{40}/;

/** Where the secrets are, in order and without overlap. */
export async function findSecrets(text: string, known: readonly string[] = []): Promise<Range[]> {
  const found: Range[] = SUSPECT.test(text) ? await (await import("./secret-patterns.ts")).byPattern(text) : [];
  for (const value of known) {
    for (let at = value ? text.indexOf(value) : -1; at >= 0; at = text.indexOf(value, at + value.length)) {
      found.push([at, at + value.length]);
    }
  }
  const ranges: Range[] = [];
  for (const [start, end] of found.sort((a, b) => a[0] - b[0])) {
    const last = ranges.at(-1);
    if (last && start < last[1]) last[1] = Math.max(last[1], end);
    else ranges.push([start, end]);
  }
  return ranges;
}

/** Whether text, or any string inside a JSON value, holds a secret. `known` comes from `Credentials.secrets`. */
export async function holdsSecret(value: unknown, known: readonly string[] = []): Promise<boolean> {
  if (typeof value === "string") return (await findSecrets(value, known)).length > 0;
  if (typeof value !== "object" || value === null) return false;
  for (const inner of Object.values(value)) if (await holdsSecret(inner, known)) return true;
  return false;
}

/** Makes a function that swaps secrets for placeholders. A value keeps its number, which says nothing about it. */
export function secretMasker(known: () => readonly string[]): (text: string) => Promise<string> {
  const numbers = new Map<string, number>();
  return async (text) => {
    let masked = "";
    let done = 0;
    for (const [start, end] of await findSecrets(text, known())) {
      const value = text.slice(start, end);
      const number = numbers.get(value) ?? numbers.size + 1;
      numbers.set(value, number);
      masked += text.slice(done, start) + placeholder(number, Buffer.byteLength(value));
      done = end;
    }
    return masked + text.slice(done);
  };
}
