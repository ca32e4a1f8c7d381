import { messageOf, SwornError } from "../core/index.ts";

export interface Markdown {
  /** The front matter, with its keys in lower case. A plain one-line value is a string, even `true` or `3`. */
  fields: Record<string, unknown>;
  body: string;
}

/** Text as any editor saved it: a BOM goes, and CRLF becomes LF. */
export function decodeText(bytes: Uint8Array): string {
  const text = new TextDecoder().decode(bytes);
  if (text.includes("\0")) throw new SwornError("invalid", "it is UTF-16 or binary. Save it as UTF-8");
  return text.replace(/\r\n?/g, "\n");
}

export async function parseMarkdown(source: string): Promise<Markdown> {
  const text = source.trim();
  const opening = /^---[ \t]*\n/.exec(text);
  if (!opening) return { fields: {}, body: text };
  const rest = text.slice(opening[0].length);
  const closing = /^---[ \t]*$/m.exec(rest);
  if (!closing) throw new SwornError("invalid", "its front matter never ends. Close it with a line of ---");

  const fields = new Map<string, unknown>();
  for (const entry of rest.slice(0, closing.index).split(/^(?=["']?\w)/m)) {
    const [head, key] = /^["']?([\w-]+)["']?[ \t]*:/.exec(entry) ?? [];
    if (head && key) fields.set(key.toLowerCase(), await parseValue(key, entry.slice(head.length)));
  }
  return { fields: Object.fromEntries(fields), body: rest.slice(closing.index + closing[0].length).trim() };
}

/** The YAML library recurses, and can abort the process near the stack's end. Each level takes one of these marks. */
const STRUCTURE = /[[{]|[-?:]\s/;
const MAX_MARKS = 500;

/** Other agents load lines that YAML refuses, such as `description: Use when: x` or `hint: [a] [b]`. */
async function parseValue(key: string, source: string): Promise<unknown> {
  const value = source.trim();
  const oneLine = !source.trimEnd().includes("\n");
  // Most values are plain, and the library takes longer to load than all the rest of start-up.
  if (oneLine && !/^["'[{>|]|(^|\s)#/.test(value)) return value;
  if (/^("[^"\\\n]*"|'[^'\n]*')$/.test(value)) return value.slice(1, -1);
  if (source.split(STRUCTURE, MAX_MARKS + 2).length > MAX_MARKS + 1)
    throw new SwornError("limit", `its "${key}" has over ${MAX_MARKS} items or levels`);
  const { parse } = await import("yaml");
  try {
    return parse(`value: ${source}`, { logLevel: "error" }).value;
  } catch (error) {
    if (oneLine || /^[ \t]*\p{L}/u.test(source)) return value;
    throw new SwornError("invalid", `its "${key}" is not valid YAML (${messageOf(error).split(" at line")[0]})`);
  }
}
