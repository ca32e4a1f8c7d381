// Markdown as nodes. HTML in it stays text, and an image becomes a link, so nothing is loaded.
import { Lexer, type MarkedToken, type Token, type Tokens } from "marked";
import { type ComponentChildren, Fragment, h } from "preact";
import { useRef } from "preact/hooks";
import { printable } from "../../core/text.ts";
import { unescaped } from "../view/highlight.ts";
import { Code } from "./code.tsx";

/** A longer reply stays plain, since a node for each of its words would stall the page. */
const LONGEST = 300_000;

/** The time to read a paragraph grows with its length times its marks. Prose is far below this. */
const MOST_WORK = 2_000_000;

class BoundedLexer extends Lexer {
  override inlineTokens(text: string, tokens: Token[] = []): Token[] {
    const marks = text.match(/[[*_~<`]/g)?.length ?? 0;
    if (marks * text.length <= MOST_WORK) return super.inlineTokens(text, tokens);
    tokens.push({ type: "html", raw: text });
    return tokens;
  }
}

const nodes = (tokens: Token[] = []): ComponentChildren[] => tokens.map((token) => node(token as MarkedToken));

function link(href: string, label: ComponentChildren) {
  if (!/^(https?:\/\/|mailto:)/i.test(href)) return label;
  return (
    <a href={href} title={href} target="_blank" rel="noopener noreferrer">
      {label}
    </a>
  );
}

const cells = (tag: "th" | "td", row: Tokens.TableCell[]) =>
  h("tr", null, ...row.map(({ tokens, align }) => h(tag, { style: { textAlign: align } }, nodes(tokens))));

function node(token: MarkedToken): ComponentChildren {
  switch (token.type) {
    case "space":
    case "def":
      return null;
    case "paragraph":
      return <p>{nodes(token.tokens)}</p>;
    case "heading":
      return h(`h${Math.min(token.depth + 2, 6)}`, null, nodes(token.tokens));
    case "strong":
    case "em":
    case "del":
    case "blockquote":
      return h(token.type, null, nodes(token.tokens));
    case "br":
    case "hr":
      return h(token.type, null);
    case "code":
      return <Code text={token.text} language={token.lang?.split(/\s/)[0]} />;
    case "codespan":
      return <code>{token.text}</code>;
    case "list": {
      const items = token.items.map(({ tokens }) => h("li", null, nodes(tokens)));
      return token.ordered ? <ol start={Number(token.start)}>{items}</ol> : <ul>{items}</ul>;
    }
    case "checkbox":
      return token.checked ? "☑ " : "☐ ";
    case "table":
      return (
        <table>
          <thead>{cells("th", token.header)}</thead>
          <tbody>{token.rows.map((row) => cells("td", row))}</tbody>
        </table>
      );
    case "link":
      return link(token.href, nodes(token.tokens));
    case "image":
      return link(token.href, `[image: ${token.text || token.href}]`);
    case "text":
      return token.tokens ? nodes(token.tokens) : unescaped(token.text);
    case "escape":
      return token.text;
    default:
      return "block" in token && token.block ? <p class="plain">{token.raw}</p> : token.raw;
  }
}

function lex(text: string): Token[] {
  const plain = [{ type: "html", block: true, raw: text }];
  try {
    return text.length > LONGEST ? plain : new BoundedLexer({ gfm: true, breaks: true }).lex(text);
  } catch {
    return plain; // nested past the stack's depth
  }
}

/** While it streams, only the last blocks are read again. */
export function Markdown({ text, streaming }: { text: string; streaming?: boolean }) {
  const settled = useRef({ length: 0, blocks: [] as ComponentChildren[] });
  if (!streaming || text.length < settled.current.length) settled.current = { length: 0, blocks: [] };
  const { current } = settled;
  const tokens = lex(printable(text.slice(current.length)));
  const block = (token: Token) => h(Fragment, null, node(token as MarkedToken));
  while (streaming && tokens[0] && tokens.length > 3 && text.startsWith(tokens[0].raw, current.length)) {
    current.length += tokens[0].raw.length;
    current.blocks.push(block(tokens.shift() as Token));
  }
  return <div class="prose">{[...current.blocks, ...tokens.map(block)]}</div>;
}
