import { fileURLToPath } from "node:url";
import type { DocumentSymbol, Hover, Location, LocationLink, SymbolInformation } from "vscode-languageserver-types";
import * as z from "zod/mini";
import { readText } from "../../plugin/documents.ts";
import { SwornError, type Tool, tool, type Workspace } from "../../plugin/index.ts";
import type { Client } from "./client.ts";
import { firstOf, kindOf, outline, problems } from "./format.ts";
import { atMost, type Pool } from "./pool.ts";

const SECONDS = 60;
const MAX_LINES = 100;

const input = z.object({
  action: z.enum(["definition", "references", "hover", "symbols", "diagnostics"]),
  path: z.string(),
  name: z.optional(z.string().check(z.minLength(1), z.maxLength(500))),
  line: z.optional(z.int().check(z.minimum(1))),
});
type Args = z.infer<typeof input>;

const linesOf = (text: string) => text.split(/\r\n?|\n/);

/** Models count columns badly, so a place is given by a name and its line. */
function positionOf(text: string, { action, path, name, line }: Args) {
  if (!name) throw new SwornError("invalid", `${action} needs the name to look up.`);
  const word = new RegExp(`(?<![\\p{L}\\d_$])${name.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&")}(?![\\p{L}\\d_$])`, "u");
  const lines = linesOf(text);
  const at = line === undefined ? lines.findIndex((candidate) => word.test(candidate)) : line - 1;
  const column = lines[at]?.search(word) ?? -1;
  if (column < 0) throw new SwornError("not_found", `${name} is not ${line ? `on line ${line} of` : "in"} ${path}.`);
  return { line: at, character: column + name.lastIndexOf(".") + 1 };
}

/** Each place with its line of code. Only those that will be shown are read. */
async function places(found: (Location & { label?: string })[], workspace: Workspace): Promise<string[]> {
  const files = new Map<string, Promise<string[]>>();
  const describe = async ({ uri, range, label }: (typeof found)[number], index: number) => {
    if (index >= MAX_LINES || !uri.startsWith("file:")) return uri;
    const path = fileURLToPath(uri);
    const lines = files.get(path) ?? readText(workspace, path, 2 ** 23).then(linesOf, () => []);
    files.set(path, lines);
    const shown = path.startsWith(`${workspace.root}/`) ? path.slice(workspace.root.length + 1) : path;
    return `${shown}:${range.start.line + 1}: ${label ?? (await lines)[range.start.line]?.trim().slice(0, 200) ?? ""}`;
  };
  return Promise.all(found.map(describe));
}

const labelled = (symbols: SymbolInformation[]) =>
  symbols.map(({ location, kind, name }) => ({ ...location, label: `${kindOf(kind)} ${name}` }));

async function answer(client: Client, args: Args): Promise<string[]> {
  const { action, path, name } = args;
  if (action === "diagnostics") return problems(await client.diagnostics(path));
  const { uri, text } = await client.open(path);
  const textDocument = { uri };
  if (action === "symbols") {
    type Symbols = SymbolInformation[] | DocumentSymbol[] | null;
    const found = await (name
      ? client.request<Symbols>("workspace/symbol", { query: name })
      : client.request<Symbols>("textDocument/documentSymbol", { textDocument }));
    const flat = found?.[0] && "location" in found[0];
    return flat
      ? places(labelled(found as SymbolInformation[]), client.workspace)
      : outline((found ?? []) as DocumentSymbol[]);
  }
  const at = { textDocument, position: positionOf(text, args), context: { includeDeclaration: true } };
  if (action === "hover") {
    const parts = [(await client.request<Hover | null>("textDocument/hover", at))?.contents ?? []].flat();
    return parts.flatMap((part) => linesOf((typeof part === "string" ? part : part.value).trim()));
  }
  const found = await client.request<Location | (Location | LocationLink)[] | null>(`textDocument/${action}`, at);
  const locations = [found ?? []]
    .flat()
    .map((place) => ("targetUri" in place ? { uri: place.targetUri, range: place.targetSelectionRange } : place));
  return places(locations, client.workspace);
}

export const lspTool = (pool: Pool): Tool =>
  tool({
    name: "lsp",
    description:
      "Ask the language server about a file. definition, references and hover take a name, and the line that it is " +
      "on. symbols outlines the file or, with a name, searches the project. diagnostics lists the file's problems.",
    input,
    readOnly: true,
    repeatable: true,
    access: ({ path }) => ({ read: [path] }),
    async run(args, { lane, signal }) {
      const asking = pool.clientFor(args.path, lane).then((client) => answer(client, args));
      const lines = await atMost(SECONDS * 1000, signal, asking);
      if (!lines) throw new SwornError("limit", `The language server gave no answer in ${SECONDS} seconds. Try again.`);
      return firstOf(lines, MAX_LINES) || (args.action === "diagnostics" ? "No problems." : "Nothing was found.");
    },
  });
