// Only the terminal's own sixteen colours, so that light and dark themes both read well.
import { truncateToWidth, visibleWidth, wrapTextWithAnsi } from "@earendil-works/pi-tui/dist/utils.js";
import { printable } from "../../core/text.ts";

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

export const DOT = dim(" · ");
export const joined = (parts: (string | false | undefined)[]): string => parts.filter(Boolean).join(DOT);

/** Foreign text, ready to be styled and measured. */
export const safe = (text: string): string => printable(text).replaceAll("\t", "    ");

/** For text that the user must judge, where a hidden part could change the meaning: nothing is dropped. */
export const revealed = (text: string): string =>
  text.replace(/[^\P{C}\n\t]/gu, (char) => `\\u{${char.codePointAt(0)?.toString(16)}}`).replaceAll("\t", "    ");

export const clip = (line: string, width: number): string =>
  visibleWidth(line) > width ? truncateToWidth(line, width, "…") : line;

export function padded(line: string, width: number): string {
  const clipped = clip(line, width);
  return clipped + " ".repeat(Math.max(0, width - visibleWidth(clipped)));
}

export const wrap = (text: string, width: number): string[] => wrapTextWithAnsi(text, Math.max(2, width));

/** Wraps text behind a mark, with the later lines behind `rest`. */
export function hang(mark: string, text: string, width: number, rest = " ".repeat(visibleWidth(mark))): string[] {
  return wrap(text, width - visibleWidth(mark)).map((line, index) => (index ? rest : mark) + line);
}

/** A box, with labels in its top and bottom edges. */
export function framed(lines: string[], width: number, colour: Style, top = "", bottom = ""): string[] {
  const edge = (left: string, label: string, right: string) => {
    const start = label ? `${colour(`${left}─`)} ${clip(label, width - 6)} ` : colour(left);
    return start + colour("─".repeat(Math.max(0, width - visibleWidth(start) - 1)) + right);
  };
  const inside = lines.map((line) => `${colour("│")} ${padded(line, width - 4)} ${colour("│")}`);
  return [edge("╭", top, "╮"), ...inside, edge("╰", bottom, "╯")];
}
