// Takes a command line apart, so that rules judge each command in it.
import { basename } from "node:path";
import { type Command, parse } from "unbash";

export interface Line {
  /** Each command's words, without the assignments before it. */
  commands: string[][];
  /** Something in it cannot be known before it runs. */
  opaque: boolean;
}

const SHELLS = /^(ba|da|z|k)?sh$/;
const WRAPPERS = /^(env|sudo|doas|command|builtin|exec|nohup|nice|setsid|stdbuf|time|timeout|xargs|find|npx)$/;
/** Variables that change which program a name stands for. */
const REDIRECTING = /^(PATH|BASH_ENV|ENV|IFS|(LD|DYLD)_\w+)$/;
const LITERAL = new Set(["Literal", "SingleQuoted", "DoubleQuoted", "AnsiCQuoted"]);
const MAX_LENGTH = 1 << 20;

// biome-ignore lint/suspicious/noExplicitAny: every kind of node is walked alike
type Node = any;

const isLiteral = (word: Node): boolean =>
  (word.parts ?? []).every((part: Node) => LITERAL.has(part.type) && isLiteral(part));

export function takeApart(text: string): Line {
  const line: Line = { commands: [], opaque: text.length > MAX_LENGTH || /\/dev\/(tcp|udp)\//.test(text) };
  const add = ({ name, args }: Command) => {
    if (!name) return;
    const words = [name.value, ...args.map((arg) => (arg.type === "Word" ? arg.value : arg.text))];
    if (!isLiteral(name)) line.opaque = true;
    line.commands.push(words);
    for (const [program = "", ...rest] of readings(words)) {
      const flag = SHELLS.test(program) ? rest.findIndex((word) => /^-\w*c/.test(word)) : -1;
      const script = program === "eval" ? rest.join(" ") : flag >= 0 ? rest[flag + 1] : undefined;
      if (script && !program.includes("/")) visit(parse(script));
    }
  };
  const visit = (node: Node): void => {
    if (typeof node !== "object" || node === null) return;
    if (node.errors?.length || (node.type === "Assignment" && REDIRECTING.test(node.name))) line.opaque = true;
    if (node.type === "Command") add(node);
    // Some children are computed on demand, and show only in a node's JSON form.
    for (const child of Object.values(node.toJSON?.() ?? node)) visit(child);
  };
  try {
    if (text.length <= MAX_LENGTH) visit(parse(text));
  } catch {
    line.opaque = true; // Nested too deeply.
  }
  return line;
}

/** All that a command might be running: itself, by its bare name, and whatever follows a wrapper such as `sudo`. */
export function readings(words: string[]): string[][] {
  const from = (at: number) => [basename(words[at] ?? ""), ...words.slice(at + 1)];
  const starts = WRAPPERS.test(basename(words[0] ?? "")) ? [...words.keys()].slice(0, 16) : [0];
  return [...(words[0]?.includes("/") ? [words] : []), ...starts.map(from)];
}

const HAS_SUBCOMMANDS =
  /^(git|gh|npm|npx|pnpm|yarn|bun|cargo|go|pip3?|uv|poetry|docker|kubectl|apt(-get)?|brew|gem|bundle|dotnet)$/;

/** The pattern to remember for a command: its program, and its subcommand or script if it has one. */
export function patternFor([program = "", second = "", third = ""]: string[]): string {
  if (/^python/.test(program) && second === "-m") return `${program} -m ${third} *`;
  const more = HAS_SUBCOMMANDS.test(program) || SHELLS.test(program) || /^(node|python[\d.]*)$/.test(program);
  return more && second ? `${program} ${second} *` : `${program} *`;
}
