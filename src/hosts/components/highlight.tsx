// Highlighting as nodes. The library's HTML is read as data, and never reaches the document.
import hljs from "highlight.js/lib/core";
import bash from "highlight.js/lib/languages/bash";
import c from "highlight.js/lib/languages/c";
import cpp from "highlight.js/lib/languages/cpp";
import csharp from "highlight.js/lib/languages/csharp";
import css from "highlight.js/lib/languages/css";
import diff from "highlight.js/lib/languages/diff";
import go from "highlight.js/lib/languages/go";
import ini from "highlight.js/lib/languages/ini";
import java from "highlight.js/lib/languages/java";
import javascript from "highlight.js/lib/languages/javascript";
import json from "highlight.js/lib/languages/json";
import markdown from "highlight.js/lib/languages/markdown";
import python from "highlight.js/lib/languages/python";
import ruby from "highlight.js/lib/languages/ruby";
import rust from "highlight.js/lib/languages/rust";
import sql from "highlight.js/lib/languages/sql";
import typescript from "highlight.js/lib/languages/typescript";
import xml from "highlight.js/lib/languages/xml";
import yaml from "highlight.js/lib/languages/yaml";
import type { ComponentChildren } from "preact";

const LANGUAGES = [
  { bash, c, cpp, csharp, css, diff, go, ini, java, javascript },
  { json, markdown, python, ruby, rust, sql, typescript, xml, yaml },
];
for (const [name, language] of LANGUAGES.flatMap(Object.entries)) hljs.registerLanguage(name, language);

/** Some grammars take quadratic time. */
const LONGEST = 20_000;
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

/** `language` is a name or a file's extension. */
export function highlight(code: string, language = ""): ComponentChildren {
  if (code.length > LONGEST || !hljs.getLanguage(language)) return code;
  const classes: string[] = [];
  const nodes: ComponentChildren[] = [];
  const { value } = hljs.highlight(code, { language, ignoreIllegals: true });
  for (const [, opened, text] of value.matchAll(/<span class="([^"]*)">|<\/span>|([^<]+)/g)) {
    if (opened !== undefined) classes.push(opened);
    else if (text === undefined) classes.pop();
    else nodes.push(classes.length ? <span class={classes.at(-1)}>{unescaped(text)}</span> : unescaped(text));
  }
  return nodes;
}
