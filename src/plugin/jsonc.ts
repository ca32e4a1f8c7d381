import { readFileSync } from "node:fs";
import { type ParseError, parse, printParseErrorCode } from "jsonc-parser";
import { messageOf, SwornError } from "../core/errors.ts";

/** A JSON file that a person saved: comments, trailing commas, a BOM and CRLF are fine. A blank one is `{}`. */
export function readJsonc(path: string): unknown {
  let text: string;
  try {
    text = new TextDecoder("utf-8", { fatal: true }).decode(readFileSync(path));
  } catch (cause) {
    throw new SwornError("settings", `Cannot read ${path} as UTF-8 text: ${messageOf(cause)}`, { cause });
  }
  const errors: ParseError[] = [];
  const value = parse(text, errors, { allowTrailingComma: true, allowEmptyContent: true });
  const [first] = errors;
  if (!first) return value ?? {};
  const line = text.slice(0, first.offset).split("\n").length;
  throw new SwornError("settings", `${path}, line ${line}, is not valid JSON: ${printParseErrorCode(first.error)}.`);
}
