// HTML to Markdown, on a thread of its own: a page can be built to take the parser hours. It is built as
// dist/assets/markdown.cjs.
import { parentPort, workerData } from "node:worker_threads";
import Turndown from "turndown";

const UNSEEN = new Set(["SCRIPT", "STYLE", "NOSCRIPT", "TEMPLATE", "IFRAME", "SVG", "NAV"]);

interface Element {
  nodeName: string;
  textContent: string | null;
  children: ArrayLike<Element>;
  parentNode: Element;
  previousElementSibling: Element | null;
  getAttribute(name: string): string | null;
}

function converter(page: URL): Turndown {
  const service = new Turndown({ headingStyle: "atx", codeBlockStyle: "fenced", bulletListMarker: "-" });
  const rule = (tags: string[], replace: (content: string, node: Element) => string) =>
    service.addRule(tags.join(), {
      filter: (node) => tags.includes(node.nodeName.toUpperCase()),
      replacement: (content, node) => replace(content, node as unknown as Element),
    });
  const address = (written: string | null) => {
    const url = written && !written.startsWith("#") && URL.canParse(written, page.href) && new URL(written, page);
    return url && /^https?:$/.test(url.protocol) ? url.href.replace(/[()]/g, "\\$&") : undefined;
  };
  // A model reads `snake_case` better than `snake\_case`.
  service.escape = (text) => text;
  rule([...UNSEEN], () => "");
  rule(["TITLE"], (content) => `# ${content}\n\n`);
  rule(["A"], (content, node) => {
    const href = address(node.getAttribute("href"));
    return href && content.trim() ? `[${content.trim()}](${href})` : content;
  });
  rule(["IMG"], (_, node) => (node.getAttribute("alt") ? `[Image: ${node.getAttribute("alt")}]` : ""));
  rule(["PRE"], (_, { textContent }) => {
    const fence = textContent?.includes("```") ? "~~~~" : "```";
    return `\n\n${fence}\n${textContent?.trimEnd()}\n${fence}\n\n`;
  });
  rule(["THEAD", "TBODY", "TFOOT"], (content) => content);
  rule(["TD", "TH"], (content) => ` ${content.trim().replace(/\n+/g, " ").replaceAll("|", "\\|")} |`);
  rule(["TR"], (content, { previousElementSibling, children }) => {
    const heads = !previousElementSibling && children[0]?.nodeName === "TH";
    return `\n|${content}${heads ? `\n|${" --- |".repeat(children.length)}` : ""}\n`;
  });
  return service;
}

parentPort?.postMessage(converter(new URL(workerData.page)).turndown(workerData.html));
