// What servers say, as lines for a model. Lines and columns count from 1.
import type { Diagnostic, DocumentSymbol } from "vscode-languageserver-types";
import { printable } from "../../core/text.ts";

const KINDS = `file module namespace package class method property field constructor enum interface function variable
  constant string number boolean array object key null member struct event operator type`.split(/\s+/);
const AFTER_EDIT = 10;

export const kindOf = (kind: number): string => KINDS[kind - 1] ?? "symbol";

export const firstOf = (lines: string[], most: number): string =>
  printable(
    [...lines.slice(0, most), ...(lines.length > most ? [`[And ${lines.length - most} more]`] : [])].join("\n"),
  );

/** Errors and warnings, the errors first. */
export const problems = (diagnostics: Diagnostic[], worst = 2): string[] =>
  diagnostics
    .filter(({ severity = 1 }) => severity <= worst)
    .sort((a, b) => (a.severity ?? 1) - (b.severity ?? 1) || a.range.start.line - b.range.start.line)
    .map(({ range: { start }, severity = 1, message }) => {
      const text = (typeof message === "string" ? message : message.value).replace(/\s+/g, " ").slice(0, 400);
      return `${start.line + 1}:${start.character + 1} ${severity === 1 ? "error" : "warning"}: ${text}`;
    });

export function errorsAfterEdit(diagnostics: Diagnostic[]): string {
  const lines = problems(diagnostics, 1);
  return lines.length ? `The language server finds errors in this file:\n${firstOf(lines, AFTER_EDIT)}` : "";
}

/** What is inside a function is left out. */
export const outline = (symbols: DocumentSymbol[], indent = ""): string[] =>
  symbols
    .toSorted((a, b) => a.range.start.line - b.range.start.line)
    .flatMap(({ name, kind, selectionRange, children = [] }) => [
      `${indent}${selectionRange.start.line + 1} ${kindOf(kind)} ${name}`,
      ...(/method|function|constructor/.test(kindOf(kind)) ? [] : outline(children, `${indent}  `)),
    ]);
