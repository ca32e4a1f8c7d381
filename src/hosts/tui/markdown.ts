// Markdown that is still arriving. Each piece that can no longer change is rendered once, so a delta costs the same at any length.
import { Markdown, type MarkdownTheme } from "@earendil-works/pi-tui/dist/components/markdown.js";
import { setCapabilities } from "@earendil-works/pi-tui/dist/terminal-image.js";
import { loadGrammar, scoped } from "../view/highlight.ts";
import {
  accent,
  blue,
  bold,
  dim,
  green,
  hang,
  italic,
  magenta,
  plain,
  red,
  safe,
  struck,
  underline,
  wrap,
  yellow,
} from "./style.ts";

// A link shows its address, so that a model cannot hide one behind other words.
setCapabilities({ images: null, trueColor: false, hyperlinks: false });

const THEME: MarkdownTheme = {
  ...{ bold, italic, underline, strikethrough: struck, heading: plain, code: accent, link: blue, linkUrl: dim },
  ...{ codeBlock: plain, codeBlockBorder: dim, quote: plain, quoteBorder: dim, hr: dim },
  listBullet: (mark) => dim(mark.replace(/^-/, "•")),
};
const TONES = {
  keyword: magenta,
  string: green,
  number: yellow,
  title: blue,
  type: accent,
  comment: dim,
  deletion: red,
};

/** A paragraph, a table or a line that is longer than this is rendered in pieces. */
const PIECE = 3000;
/** How many lines before a line of code are read to colour it, for comments and strings that span lines. */
const CODE_CONTEXT = 20;
/** Grammars can take quadratic time on a long line. */
const LONGEST_HIGHLIGHTED = 400;
/** The library takes cubic time over links that open in one word and never close. */
const MOST_LINKS_IN_A_WORD = 30;
const FENCE = /^( *)(`{3,}(?!.*`)|~{3,})\s*([\w+#]*)/;
const LIST_ITEM = /^ *([-*+]|\d{1,9}[.)]) /;
const TABLE_RULE = /^[\s|:]*-[\s|:-]*$/;

interface Fence {
  indent: number;
  mark: string;
  language: string;
  context: string[];
}

const indentOf = (line: string) => line.length - line.trimStart().length;
const isTangled = (text: string) => text.split(/\s/).some((word) => word.split("](").length > MOST_LINKS_IN_A_WORD);
const dedent = (line: string, indent: number) => line.slice(Math.min(indent, indentOf(line)));

/** As many styled lines as it is given, each of which closes its own styles. */
function highlighted(lines: string[], language: string): string[] {
  const pieces = scoped(lines.join("\n"), language);
  const styled = pieces.map(({ text, tone }) => (tone ? text.replace(/[^\n]+/g, (part) => TONES[tone](part)) : text));
  return styled.join("").split("\n");
}

export class MarkdownStream {
  /** Set while a grammar loads. Call `advance` again when it resolves. */
  loading?: Promise<void>;
  private consumed = 0;
  /** The whole lines that are not rendered yet, and the start of the next. */
  private held: string[] = [];
  private heldSize = 0;
  private partial = "";
  private fence?: Fence;
  private inList = false;
  /** The last item's number, by its indent. */
  private readonly numbers: number[] = [];
  private gap = false;
  private begun = false;

  constructor(private readonly width: number) {}

  /** Takes all the text so far, and returns the lines that are newly final. */
  advance(text: string, done: boolean): string[] {
    const out: string[] = [];
    this.loading = undefined;
    while (this.consumed < text.length && !this.wait()) {
      const rest = text.slice(this.consumed, this.consumed + PIECE);
      let length = rest.indexOf("\n") + 1;
      if (!length && rest.length === PIECE) length = rest.lastIndexOf(" ") + 1 || rest.search(/.$/su);
      if (!length && !done) break;
      length ||= rest.length;
      this.consumed += length;
      this.take(safe(rest.slice(0, length)).trimEnd(), out);
    }
    this.partial = this.loading ? "" : safe(text.slice(this.consumed));
    if (done ? !this.wait() : this.fence && !this.wait()) this.flush(out);
    return out;
  }

  /** The lines that may still change. */
  tail(): string[] {
    const { fence, held, partial } = this;
    if (fence)
      return /^[\s`~]*$/.test(partial) ? [] : this.gapped(this.indented(fence, [dedent(partial, fence.indent)]));
    return this.gapped(this.prose(/^\s*([`~]{3}|[`~]*$)/.test(partial) ? held : [...held, partial]));
  }

  private wait(): boolean {
    this.loading = this.fence && loadGrammar(this.fence.language);
    return this.loading !== undefined;
  }

  private take(line: string, out: string[]): void {
    const [, spaces = "", mark, language = ""] = FENCE.exec(line) ?? [];
    const { fence } = this;
    if (fence) {
      if (!mark?.startsWith(fence.mark) || line.trim() !== mark) return void this.held.push(dedent(line, fence.indent));
      this.flush(out);
      this.fence = undefined;
      this.gap = true;
      return;
    }
    const item = LIST_ITEM.test(line);
    if (mark || !line || item) this.flush(out);
    else if (this.heldSize > PIECE) {
      const header = TABLE_RULE.test(this.held[1] ?? "") ? this.held.slice(0, 2) : [];
      this.flush(out);
      this.held = header;
    }
    if (mark) this.fence = { indent: spaces.length, mark, language, context: [] };
    if (mark || !line) {
      this.gap = true;
      return;
    }
    this.inList = item || (this.inList && (this.held.length > 0 || line.startsWith(" ")));
    if (!this.inList) this.numbers.length = 0;
    this.held.push(item ? this.numbered(line) : line);
    this.heldSize += line.length;
  }

  /** Items are rendered one by one, so a list that is written with all ones is counted here. */
  private numbered(item: string): string {
    const indent = indentOf(item);
    const last = this.numbers[indent];
    const written = Number(/^ *(\d+)/.exec(item)?.[1]);
    const number = written === 1 && last ? last + 1 : written;
    this.numbers.length = indent;
    this.numbers[indent] = number;
    return number ? item.replace(/\d+/, String(number)) : item;
  }

  private flush(out: string[]): void {
    const lines = this.gapped(this.fence ? this.code(this.fence, this.held) : this.prose(this.held));
    this.held = [];
    this.heldSize = 0;
    if (!lines.length) return;
    for (const line of lines) out.push(line);
    this.gap = false;
    this.begun = true;
  }

  private gapped(lines: string[]): string[] {
    return lines.length && this.gap && this.begun ? ["", ...lines] : lines;
  }

  /** A piece of a nested list is rendered alone, and then indented as it was. */
  private prose(lines: string[]): string[] {
    const indent = Math.min(indentOf(lines[0] ?? ""), Math.floor(this.width / 2));
    const text = lines.map((line) => dedent(line, indent)).join("\n");
    const width = this.width - indent;
    const isPlain = (indent >= 4 && !this.inList) || isTangled(text);
    const rendered = isPlain
      ? wrap(text, width)
      : new Markdown(text.replace(/^#{3,6} /gm, "## "), 0, 0, THEME).render(width);
    return rendered.map((line) => " ".repeat(indent) + line.trimEnd());
  }

  private code(fence: Fence, lines: string[]): string[] {
    if (!lines.length) return [];
    const isLong = (line: string) => line.length > LONGEST_HIGHLIGHTED;
    const source = [...fence.context, ...lines.map((line) => (isLong(line) ? "" : line))];
    const styled = highlighted(source, fence.language).slice(fence.context.length);
    fence.context = source.slice(-CODE_CONTEXT);
    return this.indented(
      fence,
      lines.map((line, at) => (isLong(line) ? line : (styled[at] ?? line))),
    );
  }

  /** Code is set off by its indent alone, so that it can be copied from the screen. */
  private indented({ indent }: Fence, lines: string[]): string[] {
    return lines.flatMap((line) => hang(" ".repeat(indent + 2), line, this.width));
  }
}
