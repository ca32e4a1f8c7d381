// biome-ignore-all lint/suspicious/noControlCharactersInRegex: control characters are the subject
const ESCAPE_SEQUENCE = /\x1b(?:\[[0-?]*[ -/]*[@-~]|\][^\x07\x1b\n]*(?:\x07|\x1b\\))/g;
/** Controls but for tab and newline, and the marks that reorder text so that it reads as something else. */
const CONTROL = /[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]/g;

/** Text that a terminal will show and not obey. */
export const printable = (text: string): string => text.replace(ESCAPE_SEQUENCE, "").replace(CONTROL, "");

/** One printable line of at most `width` characters. */
export function oneLine(text: string, width = 120): string {
  const line = printable(text.slice(0, width * 8))
    .replace(/\s+/g, " ")
    .trim();
  return line.length > width || text.length > width * 8 ? `${line.slice(0, width - 1).toWellFormed()}…` : line;
}

/** For text that the user must judge, where a hidden part could change the meaning: nothing is dropped. */
export const revealed = (text: string): string =>
  text.replace(/[^\P{C}\n\t]/gu, (char) => `\\u{${char.codePointAt(0)?.toString(16)}}`);

/** Such as "1 file" or "2 files". */
export const counted = (count: number, noun: string, plural = `${noun}s`): string =>
  `${count} ${count === 1 ? noun : plural}`;
