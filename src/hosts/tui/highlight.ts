// highlight.js, a language at a time, as terminal styles.
import type { HLJSApi, LanguageFn } from "highlight.js";
import { accent, blue, dim, green, magenta, plain, red, type Style, yellow } from "./style.ts";

/** The names that a fence may give, and the grammar. */
const LANGUAGES: [string, () => Promise<{ default: LanguageFn }>][] = [
  ["bash sh shell zsh", () => import("highlight.js/lib/languages/bash")],
  ["cpp c h cc c++ hpp", () => import("highlight.js/lib/languages/cpp")],
  ["csharp cs c#", () => import("highlight.js/lib/languages/csharp")],
  ["css", () => import("highlight.js/lib/languages/css")],
  ["diff patch", () => import("highlight.js/lib/languages/diff")],
  ["dockerfile docker", () => import("highlight.js/lib/languages/dockerfile")],
  ["go golang", () => import("highlight.js/lib/languages/go")],
  ["ini toml", () => import("highlight.js/lib/languages/ini")],
  ["java", () => import("highlight.js/lib/languages/java")],
  ["json jsonc jsonl", () => import("highlight.js/lib/languages/json")],
  ["kotlin kt", () => import("highlight.js/lib/languages/kotlin")],
  ["php", () => import("highlight.js/lib/languages/php")],
  ["python py", () => import("highlight.js/lib/languages/python")],
  ["ruby rb", () => import("highlight.js/lib/languages/ruby")],
  ["rust rs", () => import("highlight.js/lib/languages/rust")],
  ["sql", () => import("highlight.js/lib/languages/sql")],
  ["swift", () => import("highlight.js/lib/languages/swift")],
  ["typescript ts tsx javascript js jsx mjs cjs", () => import("highlight.js/lib/languages/typescript")],
  ["xml html svg", () => import("highlight.js/lib/languages/xml")],
  ["yaml yml", () => import("highlight.js/lib/languages/yaml")],
];

const SCOPES: [Style, string][] = [
  [magenta, "keyword doctag name selector-tag"],
  [green, "string regexp addition"],
  [yellow, "number literal symbol"],
  [blue, "title section selector-class selector-id"],
  [accent, "built_in type attr attribute variable"],
  [dim, "comment meta"],
  [red, "deletion"],
];
const STYLES = new Map(SCOPES.flatMap(([style, names]) => names.split(" ").map((name) => [`hljs-${name}`, style])));
const ENTITIES: Record<string, string> = { "&amp;": "&", "&lt;": "<", "&gt;": ">", "&quot;": '"', "&#x27;": "'" };

/** As many styled lines as it is given. */
export type Highlighter = (lines: string[]) => string[];

const loaded = new Map<string, Highlighter | Promise<void>>();

/** A promise means that the grammar is loading: ask again when it resolves. */
export function highlighterFor(language: string): Highlighter | Promise<void> {
  const [names, load] = LANGUAGES.find(([names]) => names.split(" ").includes(language.toLowerCase())) ?? [];
  if (!names || !load) return (lines) => lines;
  const start = async () => {
    const [{ default: hljs }, grammar] = await Promise.all([import("highlight.js/lib/core"), load()]);
    hljs.registerLanguage(names, grammar.default);
    loaded.set(names, (lines) => highlight(hljs, names, lines));
  };
  const found = loaded.get(names) ?? start();
  loaded.set(names, found);
  return found;
}

function highlight(hljs: HLJSApi, language: string, lines: string[]): string[] {
  const html = hljs.highlight(lines.join("\n"), { language, ignoreIllegals: true }).value;
  const open: Style[] = [];
  const styled = html.replace(/<span class="([^" ]*)[^"]*">|(<\/span>)|([^<\n]+)/g, (_, scope, close, text) => {
    if (scope) open.push(STYLES.get(scope) ?? plain);
    if (close) open.pop();
    return text ? (open.at(-1) ?? plain)(text.replace(/&[^;]+;/g, (entity: string) => ENTITIES[entity] ?? entity)) : "";
  });
  return styled.split("\n");
}
