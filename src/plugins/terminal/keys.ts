import { SwornError } from "../../plugin/index.ts";

const KEYS: Record<string, string> = {
  enter: "\r",
  tab: "\t",
  space: " ",
  escape: "\x1b",
  backspace: "\x7f",
  delete: "\x1b[3~",
  pageup: "\x1b[5~",
  pagedown: "\x1b[6~",
};
const CURSOR: Record<string, string> = { up: "A", down: "B", right: "C", left: "D", home: "H", end: "F" };

export const KEY_NAMES = [...Object.keys(KEYS), ...Object.keys(CURSOR), "ctrl-a to ctrl-z"].join(", ");

/** A full-screen program may ask for the cursor keys in their `application` form. */
export function bytesOf(key: string, application = false): string {
  const name = key.toLowerCase().replace("+", "-");
  if (/^ctrl-[a-z]$/.test(name)) return String.fromCharCode(name.charCodeAt(5) - 96);
  if (Object.hasOwn(CURSOR, name)) return `\x1b${application ? "O" : "["}${CURSOR[name]}`;
  if (Object.hasOwn(KEYS, name)) return KEYS[name] as string;
  throw new SwornError("invalid", `There is no key ${key}. The keys are: ${KEY_NAMES}.`);
}

/** The line that is still open after this typing. A backslash at its end keeps a line open. */
export const openLine = (typed: string): string =>
  // biome-ignore lint/suspicious/noControlCharactersInRegex: Ctrl-C abandons a line
  typed.split(/(?<!\\)[\r\n]|\x03/).at(-1) ?? "";

/**
 * Typing as a command line, for the rules to judge. Keys that edit, complete or recall can make a line of anything,
 * so such a line is given a program that cannot be known in advance.
 */
export function asCommand(typed: string): string {
  // biome-ignore lint/suspicious/noControlCharactersInRegex: Ctrl-C, and Ctrl-D at the end, edit nothing
  const lines = typed.replace(/\r\n?|\x03|\x04$/g, "\n");
  const plain = lines.replace(/[^\P{Cc}\n]/gu, " ");
  return `${plain === lines ? "" : "$EDITED_BY_KEYS\n"}${plain}`.trimEnd();
}
