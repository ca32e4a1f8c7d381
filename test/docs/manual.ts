// The manual's pages, their fenced blocks, and the commands in those.
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { marked } from "marked";
import { parse } from "unbash";

export const ROOT = fileURLToPath(new URL("../..", import.meta.url));

const pagesIn = (folder: string) =>
  readdirSync(join(ROOT, folder)).flatMap((name) => (name.endsWith(".md") ? `${folder}/${name}` : []));
export const PAGES = ["README.md", ...pagesIn("docs"), ...pagesIn("spec")];

/** Every token of a page that has one of these types, at any depth. */
export function tokensOf(page: string, ...types: string[]): any[] {
  const found: any[] = [];
  marked.walkTokens(marked.lexer(readFileSync(join(ROOT, page), "utf8")), (token) => {
    if (types.includes(token.type)) found.push(token);
  });
  return found;
}

export const BLOCKS: { page: string; lang: string; text: string }[] = PAGES.flatMap((page) =>
  tokensOf(page, "code").map(({ lang, text }) => ({ page, lang: lang ?? "", text })),
);

/** The words of each command in a shell block, in order. */
export function commandsIn(text: string): string[][] {
  const within = (node: any): string[][] => {
    if (node.type === "Command")
      return node.name ? [[node.name, ...node.suffix].flatMap(({ value }) => value ?? [])] : [];
    return Object.values(node).flatMap((part) => (part && typeof part === "object" ? within(part) : []));
  };
  const script = parse(text);
  if (script.errors?.length) throw new Error(`${script.errors[0].message} in:\n${text}`);
  return within(script);
}

/** The arguments of every `sworn` in a shell block. */
export const SWORN_LINES = BLOCKS.filter(({ lang }) => lang === "sh").flatMap(({ page, text }) =>
  commandsIn(text).flatMap(([program, ...args]) => (program === "sworn" ? [{ page, args }] : [])),
);
