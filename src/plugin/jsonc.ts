import { readFileSync } from "node:fs";
import { type ParseError, parse, printParseErrorCode, stripComments } from "jsonc-parser";
import { messageOf, SwornError } from "../core/errors.ts";
import { isTooDeep, TOO_DEEP } from "../core/nesting.ts";

function reading<T>(path: string, read: () => T): T {
  try {
    return read();
  } catch (cause) {
    throw new SwornError("settings", `Cannot read ${path} as UTF-8 text: ${messageOf(cause)}`, { cause });
  }
}

export const readJsonc = (path: string): unknown =>
  parseJsonc(
    reading(path, () => readFileSync(path)),
    path,
  );

/** A JSON file that a person saved: comments, trailing commas, a BOM and CRLF are fine. A blank one is `{}`. */
export function parseJsonc(bytes: Uint8Array, path: string): unknown {
  const text = reading(path, () => new TextDecoder("utf-8", { fatal: true }).decode(bytes));
  if (isTooDeep(stripComments(text))) throw new SwornError("settings", `${path} is ${TOO_DEEP}.`);
  const errors: ParseError[] = [];
  const value = parse(text, errors, { allowTrailingComma: true, allowEmptyContent: true });
  const [first] = errors;
  if (!first) return value ?? {};
  const line = text.slice(0, first.offset).split("\n").length;
  throw new SwornError("settings", `${path}, line ${line}, is not valid JSON: ${printParseErrorCode(first.error)}.`);
}
