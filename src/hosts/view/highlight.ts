// highlight.js, a language at a time. Its HTML is read as data, and never reaches a document or a terminal.
import type { HLJSApi, LanguageFn } from "highlight.js";

/** The names that a fence or a file's extension may give, and the grammar. */
const GRAMMARS: [string, () => Promise<{ default: LanguageFn }>][] = [
  ["bash sh shell zsh", () => import("highlight.js/lib/languages/bash")],
  ["cpp c h cc cxx c++ hh hpp", () => import("highlight.js/lib/languages/cpp")],
  ["csharp cs c#", () => import("highlight.js/lib/languages/csharp")],
  ["css", () => import("highlight.js/lib/languages/css")],
  ["diff patch", () => import("highlight.js/lib/languages/diff")],
  ["dockerfile docker", () => import("highlight.js/lib/languages/dockerfile")],
  ["go golang", () => import("highlight.js/lib/languages/go")],
  ["ini toml", () => import("highlight.js/lib/languages/ini")],
  ["java", () => import("highlight.js/lib/languages/java")],
  ["json jsonc jsonl", () => import("highlight.js/lib/languages/json")],
  ["kotlin kt", () => import("highlight.js/lib/languages/kotlin")],
  ["markdown md", () => import("highlight.js/lib/languages/markdown")],
  ["php", () => import("highlight.js/lib/languages/php")],
  ["python py", () => import("highlight.js/lib/languages/python")],
  ["ruby rb", () => import("highlight.js/lib/languages/ruby")],
  ["rust rs", () => import("highlight.js/lib/languages/rust")],
  ["sql", () => import("highlight.js/lib/languages/sql")],
  ["swift", () => import("highlight.js/lib/languages/swift")],
  ["typescript ts tsx mts cts javascript js jsx mjs cjs", () => import("highlight.js/lib/languages/typescript")],
  ["xml html svg", () => import("highlight.js/lib/languages/xml")],
  ["yaml yml", () => import("highlight.js/lib/languages/yaml")],
];
export const LANGUAGES = GRAMMARS.map(([names]) => names.replace(/ .*/, ""));

/** The library's scopes, by the few colours that a screen gives them. */
const TONES = {
  keyword: "keyword doctag name selector-tag",
  string: "string regexp addition",
  number: "number literal symbol",
  title: "title section selector-class selector-id",
  type: "built_in type attr attribute variable",
  comment: "comment meta",
  deletion: "deletion",
};
export type Tone = keyof typeof TONES;
const toneOf = new Map(
  Object.entries(TONES).flatMap(([tone, scopes]) => scopes.split(" ").map((scope) => [scope, tone as Tone])),
);

const ENTITIES: Record<string, string> = {
  amp: "&",
  lt: "<",
  gt: ">",
  quot: '"',
  nbsp: "\u00a0",
  "#39": "'",
  "#x27": "'",
};
export const unescaped = (text: string): string =>
  text.replace(/&(amp|lt|gt|quot|nbsp|#39|#x27);/g, (_, name: string) => ENTITIES[name] ?? "");

let hljs: HLJSApi | undefined;

/** Undefined if there is nothing to wait for: the grammar is loaded, or there is none. */
export function loadGrammar(language: string): Promise<void> | undefined {
  const [names, load] = GRAMMARS.find(([names]) => names.split(" ").includes(language.toLowerCase())) ?? [];
  if (!names || !load || hljs?.getLanguage(language)) return undefined;
  const [name = "", ...aliases] = names.split(" ");
  return Promise.all([import("highlight.js/lib/core"), load()]).then(([core, grammar]) => {
    hljs = core.default;
    hljs.registerLanguage(name, grammar.default);
    hljs.registerAliases(aliases, { languageName: name });
  });
}

/** The code in pieces. Without its grammar it is one piece with no tone. */
export function scoped(code: string, language: string): { text: string; tone?: Tone }[] {
  if (!hljs?.getLanguage(language)) return [{ text: code }];
  const open: (Tone | undefined)[] = [];
  const pieces: ReturnType<typeof scoped> = [];
  const { value } = hljs.highlight(code, { language, ignoreIllegals: true });
  for (const [, scope, text] of value.matchAll(/<span class="(?:hljs-)?([^" ]*)[^"]*">|<\/span>|([^<]+)/g)) {
    if (scope !== undefined) open.push(toneOf.get(scope));
    else if (text === undefined) open.pop();
    else pieces.push({ text: unescaped(text), tone: open.at(-1) });
  }
  return pieces;
}
