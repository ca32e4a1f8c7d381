// Only the terminal's own sixteen colours, so that light and dark themes both read well.
import { truncateToWidth, visibleWidth, wrapTextWithAnsi } from "@earendil-works/pi-tui/dist/utils.js";
import { printable, revealed } from "../../core/text.ts";

export type Style = (text: string) => string;

const style =
  (on: number, off: number): Style =>
  (text) =>
    text && `\x1b[${on}m${text.replaceAll(`\x1b[${off}m`, `\x1b[${off};${on}m`)}\x1b[${off}m`;
export const plain: Style = (text) => text;
const colour = (code: number) => (process.env.NO_COLOR ? plain : style(code, 39));

export const bold = style(1, 22);
export const dim = style(2, 22);
export const italic = style(3, 23);
export const underline = style(4, 24);
export const struck = style(9, 29);
export const red = colour(31);
export const green = colour(32);
export const yellow = colour(33);
export const blue = colour(34);
export const magenta = colour(35);
export const accent = colour(36);

export const joined = (parts: (string | false | undefined)[]): string => parts.filter(Boolean).join(dim(" · "));

/** Foreign text, ready to be styled and measured. */
export const safe = (text: string): string => printable(text).replaceAll("\t", "    ");

/** The same, but with hidden characters written out. */
export const exposed = (text: string): string => revealed(text).replaceAll("\t", "    ");

// biome-ignore lint/suspicious/noControlCharactersInRegex: a style is an escape sequence
export const STYLE_CODE = /(\x1b\[[\d;]*m)/g;
/** ASCII, and the marks of the interface itself. */
const NARROW = /^[ -~·…›─-╿▌•−●○✓✗◆❯↳⠀-⣿]*$/;
/** Finding graphemes takes quadratic time in Node 20, so no longer text than this is measured at once. */
const PIECE = 2000;
const PIECES = new RegExp(`(?:${STYLE_CODE.source}|[^]){1,${PIECE}}`, "gu");

/** In columns. */
export function widthOf(line: string): number {
  const text = line.replace(STYLE_CODE, "");
  return NARROW.test(text) ? text.length : visibleWidth(text);
}

export const clip = (line: string, width: number, mark = "…"): string =>
  line.length > PIECE || widthOf(line) > width ? truncateToWidth(line.match(PIECES)?.[0] ?? "", width, mark) : line;

export function padded(line: string, width: number): string {
  const clipped = clip(line, width);
  return clipped + " ".repeat(Math.max(0, width - widthOf(clipped)));
}

export function wrap(text: string, width: number): string[] {
  if (text.length <= PIECE && !text.includes("\n") && widthOf(text) <= width) return [text];
  const pieces = text.split("\n").map((line) => (line.length > PIECE ? line.match(PIECES)?.join("\n") : line));
  return wrapTextWithAnsi(pieces.join("\n"), Math.max(2, width));
}

/** Wraps text behind a mark, with the later lines behind `rest`. */
export function hang(mark: string, text: string, width: number, rest = " ".repeat(widthOf(mark))): string[] {
  return wrap(text, width - widthOf(mark)).map((line, index) => (index ? rest : mark) + line);
}

/** A box, with labels in its top and bottom edges. */
export function framed(lines: string[], width: number, colour: Style, top = "", bottom = ""): string[] {
  const edge = (left: string, label: string, right: string) => {
    const start = label ? `${colour(`${left}─`)} ${clip(label, width - 6)} ` : colour(left);
    return start + colour("─".repeat(Math.max(0, width - widthOf(start) - 1)) + right);
  };
  const inside = lines.map((line) => `${colour("│")} ${padded(line, width - 4)} ${colour("│")}`);
  return [edge("╭", top, "╮"), ...inside, edge("╰", bottom, "╯")];
}
