// An edit changes the matched bytes and nothing else. The verifier replays edits with this same function.
import { SwornError } from "../core/errors.ts";

export interface Edit {
  old: string;
  new: string;
  /** Replaces every match. Otherwise there must be exactly one. */
  all?: boolean;
}

export interface Edited {
  bytes: Uint8Array;
  replaced: number;
  /** Whether a match differed from `old` in quotes, dashes or spacing. */
  loose: boolean;
}

/** What stands for a secret. It states the length, so that an edit can match across it without knowing the value. */
export const placeholder = (number: number, bytes: number): string => `[masked secret #${number}, ${bytes} bytes]`;
const PLACEHOLDER = /(\[masked secret #\d+, \d{1,6} bytes\])/;
export const placeholdersIn = (text: string): string[] => text.split(PLACEHOLDER).filter((_, index) => index % 2);

/** `secrets` are the bytes that each placeholder matched. */
type Span = { start: number; end: number; secrets?: Map<string, Uint8Array> };

const encode = (text: string) => new TextEncoder().encode(text);
/** One character for each byte, so that offsets are byte offsets and a file need not be valid UTF-8. */
const bytewise = (bytes: Uint8Array) => new TextDecoder("latin1").decode(bytes);
const literal = (text: string) => text.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&");

const LOOKALIKES = { "'": "‘’‚‛", '"': "“”„‟", "-": "‐‑‒–—−", " ": "\u00a0\u2002\u2003\u2009\u202f\u3000" };
const TAB_WIDTHS = [4, 2, 8, 1];
/** Counting every overlapping match in repetitive text would take quadratic time. */
const MOST_COUNTED = 100;

/** The edits of an `edit` call, whichever way it spells them. */
export function editsOf(args: Partial<Edit> & { edits?: Edit[] }): Edit[] {
  const { old, new: text, all, edits = [] } = args;
  if (old !== undefined && text !== undefined && (old || text || !edits.length)) {
    return [{ old, new: text, all }, ...edits];
  }
  if (edits.length && !old && !text) return edits;
  throw new SwornError("invalid", "Give both `old` and `new`. To delete text, make `new` empty.");
}

/** Applies each edit to the result of the one before. Throws `invalid` unless all of them apply. */
export function applyEdits(bytes: Uint8Array, edits: readonly Edit[]): Edited {
  const result = { bytes, replaced: 0, loose: false };
  for (const [index, edit] of edits.entries()) {
    const refuse = (why: string) => new SwornError("invalid", edits.length > 1 ? `Edit ${index + 1}: ${why}` : why);
    if (!edit.old) throw refuse("`old` is empty. Give the text to replace, or use write.");
    const file = bytewise(result.bytes);
    const { spans, loose } = locate(result.bytes, file, edit);
    const [first] = spans;
    if (!first) throw refuse("`old` was not found. Read the file again and copy the text exactly.");
    if (spans.length > 1 && (!edit.all || first.secrets)) {
      const lines = spans.slice(0, 5).map(({ start }) => file.slice(0, start).split("\n").length);
      const or = first.secrets ? "" : ", or set `all`";
      throw refuse(
        `\`old\` matches ${spans.length < MOST_COUNTED ? spans.length : "many"} places (lines ${lines.join(", ")}). Add nearby text${or}.`,
      );
    }
    const unknown = placeholdersIn(edit.new).find((mask) => !first.secrets?.has(mask) && !file.includes(mask));
    if (unknown) throw refuse(`${unknown} only stands for a secret. It can be in \`new\` only if it is in \`old\`.`);
    result.bytes = replace(result.bytes, file, spans, edit);
    result.replaced += spans.length;
    result.loose ||= loose;
  }
  return result;
}

/** The matches of the strictest kind that has any. */
function locate(bytes: Uint8Array, file: string, edit: Edit): { spans: Span[]; loose: boolean } {
  const old = bytewise(encode(edit.old));
  let spans: Span[] = occurrences(file, old, edit.all).map((start) => ({ start, end: start + old.length }));
  if (spans.length) return { spans, loose: false };
  if (PLACEHOLDER.test(old)) return { spans: acrossSecrets(bytes, file, old), loose: false };
  spans = tolerantly(file, old, edit.all, /\r\n/g, () => "\n");
  if (spans.length) return { spans, loose: false };

  const plain = new Map<string, string>();
  for (const [ascii, others] of Object.entries(LOOKALIKES)) {
    for (const other of others) plain.set(bytewise(encode(other)), ascii);
  }
  const differences = new RegExp(`(?<![ \t])[ \t]+\r?\n|\r\n|\t|${[...plain.keys()].join("|")}`, "g");
  // A tab stands for a fixed number of spaces, so text at another depth of indentation never matches.
  for (const width of file.includes("\t") || old.includes("\t") ? TAB_WIDTHS : [0]) {
    plain.set("\t", " ".repeat(width));
    spans = tolerantly(file, old, edit.all, differences, (found) => plain.get(found) ?? "\n");
    if (spans.length) break;
  }
  return { spans, loose: true };
}

/** Matches that overlap make a single edit ambiguous, so they are counted unless all are to be replaced. */
function occurrences(text: string, part: string, all: boolean | undefined): number[] {
  const starts: number[] = [];
  for (let at = text.indexOf(part); at >= 0; at = text.indexOf(part, at + (all ? part.length : 1))) {
    if (starts.push(at) === MOST_COUNTED && !all) break;
  }
  return starts;
}

/** Searches with each of the `differences` made plain on both sides, and maps the matches back to the file. */
function tolerantly(
  file: string,
  old: string,
  all: boolean | undefined,
  differences: RegExp,
  plain: (found: string) => string,
): Span[] {
  const changes: { start: number; end: number; shift: number }[] = [];
  let shift = 0;
  const text = file.replace(differences, (found, at: number) => {
    const made = plain(found);
    const start = at - shift;
    shift += found.length - made.length;
    changes.push({ start, end: start + made.length, shift });
    return made;
  });
  const original = (offset: number) => {
    let [low, high] = [0, changes.length];
    while (low < high) {
      const middle = (low + high) >> 1;
      if ((changes[middle]?.start ?? 0) < offset) low = middle + 1;
      else high = middle;
    }
    const before = changes[low - 1];
    return before && offset < before.end ? undefined : offset + (before?.shift ?? 0);
  };
  const part = old.replace(differences, plain);
  return occurrences(text, part, all).flatMap((at) => {
    const [start, end] = [original(at), original(at + part.length)];
    return start === undefined || end === undefined ? [] : { start, end };
  });
}

function acrossSecrets(bytes: Uint8Array, file: string, old: string): Span[] {
  const masks = placeholdersIn(old);
  const pattern = old.split(PLACEHOLDER).map((piece, index) => {
    if (index % 2 === 0) return literal(piece).replace(/\r?\n/g, "\r?\n");
    const first = masks.indexOf(piece);
    // The same placeholder twice is the same secret twice.
    return first * 2 + 1 < index ? `(\\${first + 1})` : `([^]{${/(\d+) bytes/.exec(piece)?.[1]}})`;
  });
  const search = new RegExp(pattern.join(""), "gd");
  const spans: Span[] = [];
  for (let match = search.exec(file); match && spans.length < MOST_COUNTED; match = search.exec(file)) {
    const { index: start, indices = [] } = match;
    const secrets = new Map(masks.map((mask, index) => [mask, bytes.subarray(...(indices[index + 1] ?? []))]));
    spans.push({ start, end: search.lastIndex, secrets });
    // A placeholder fits any bytes, so matches overlap. Only the two ways to match one CRLF are the same match.
    search.lastIndex = start + (old.startsWith("\n") || old.startsWith("\r\n") ? match[0].indexOf("\n") + 1 : 1);
  }
  return spans;
}

function replace(bytes: Uint8Array, file: string, spans: Span[], edit: Edit): Uint8Array {
  // An edit that spells out a carriage return has chosen its own line ends.
  const followsFile = !edit.old.includes("\r") && file.includes("\r\n");
  const pieces: Uint8Array[] = [];
  let done = 0;
  for (const span of spans) {
    const splitsLineEnd = followsFile && span.start > done && file.startsWith("\r\n", span.start - 1);
    const start = span.start - Number(splitsLineEnd);
    const text = followsFile && edit.new.includes("\n") ? withLineEnds(edit.new, file, start, span.end) : edit.new;
    pieces.push(bytes.subarray(done, start));
    for (const piece of text.split(PLACEHOLDER)) pieces.push(span.secrets?.get(piece) ?? encode(piece));
    done = span.end;
  }
  pieces.push(bytes.subarray(done));
  const joined = new Uint8Array(pieces.reduce((size, piece) => size + piece.length, 0));
  let at = 0;
  for (const piece of pieces) {
    joined.set(piece, at);
    at += piece.length;
  }
  return joined;
}

/** Gives new text the line ends of the text that it replaces, in order, or else of the line that it joins. */
function withLineEnds(text: string, file: string, start: number, end: number): string {
  const ends = file.slice(start, end).match(/\r?\n/g) ?? [];
  const next = file.indexOf("\n", end);
  const usual = ends.at(-1) ?? (file[(next < 0 ? file.lastIndexOf("\n") : next) - 1] === "\r" ? "\r\n" : "\n");
  let index = 0;
  return text.replace(/\r?\n/g, (given) => (given === "\n" ? (ends[index++] ?? usual) : given));
}
