// typescript-language-server cannot be asked for diagnostics, and publishes them in parts with no sign of the last.
// The compiler behind it can be asked.
import type { Diagnostic } from "vscode-languageserver-types";

export const TSSERVER = "typescript.tsserverRequest";

type Spot = { line: number; offset: number };
type Answer = { body?: { start: Spot; end: Spot; text: string; code: number; category: string }[] };

const position = ({ line, offset }: Spot) => ({ line: line - 1, character: offset - 1 });

export async function tsserverDiagnostics(
  client: { request<T>(method: string, parameters: object): Promise<T> },
  file: string,
): Promise<Diagnostic[]> {
  const ask = (kind: string) =>
    client.request<Answer>("workspace/executeCommand", { command: TSSERVER, arguments: [kind, { file }] });
  const answers = await Promise.all([ask("syntacticDiagnosticsSync"), ask("semanticDiagnosticsSync")]);
  return answers
    .flatMap(({ body = [] }) => body)
    .map(({ start, end, text, code, category }) => ({
      range: { start: position(start), end: position(end) },
      severity: category === "error" ? 1 : 2,
      message: text,
      code,
    }));
}
