// Runs a plugin's modules from bytes that the caller supplies. jiti compiles and resolves; it would also read the
// files itself, after they were checked, and leave .mjs files in Node's cache, where a reload cannot replace them.
import { realpathSync, statSync } from "node:fs";
import { createRequire, isBuiltin } from "node:module";
import { dirname, resolve } from "node:path";
import { fileURLToPath } from "node:url";
import { runInThisContext } from "node:vm";
import type { Jiti } from "jiti";
import type { Paths } from "../plugin/index.ts";
import { memo } from "../settings/memo.ts";

type Exports = Record<string, unknown>;
const native = createRequire(import.meta.url);
const IMPORT = /\b(jitiImport|require)\(\s*(["'`])([^"'`\n]+)\2\s*[,)]/g;

const jitiAt = (file: string): Jiti => native("jiti").createJiti(file, { fsCache: false });

/** Sworn supplies these, so a plugin needs nothing installed. */
const isSupplied = (id: string) => /^(sworn-harness|zod)(\/|$)/.test(id);
const isLocal = (id: string) => /^(\.|\/|file:)/.test(id);

export function locate(id: string, from: string, how: "import" | "require" = "import"): string {
  const plain = resolve(dirname(from), id);
  if (isLocal(id) && statSync(plain, { throwIfNoEntry: false })?.isFile()) return realpathSync(plain);
  return realpathSync(fileURLToPath(jitiAt(from).esmResolve(id, { conditions: ["node", how] })));
}

function compile(file: string, bytes: Uint8Array, async: boolean, paths: Paths): string {
  const source = new TextDecoder().decode(bytes).replace(/^#!/, "//");
  const ts = /\.[cm]?ts$/i.test(file);
  if (!ts && !/\b(import|export)\b/.test(source)) return source;
  const { value, keep } = memo<string>(paths, `${file} ${async}`, bytes);
  const code = value ?? jitiAt(file).transform({ source, filename: file, ts, async, interopDefault: true });
  const failure = /^exports\.__JITI_ERROR__ = (.*)$/s.exec(code)?.[1];
  if (!failure) return value ?? keep(code);
  const { message, line } = JSON.parse(failure);
  throw new SyntaxError(`${file}, line ${line}: ${message.trim()}`);
}

/** The files that a module imports by a fixed name, found without running it. */
export function importsOf(file: string, bytes: Uint8Array, paths: Paths, packages: boolean): string[] {
  if (file.endsWith(".json")) return [];
  return [...compile(file, bytes, true, paths).matchAll(IMPORT)].flatMap(([, by, , id = ""]) => {
    if (isBuiltin(id) || isSupplied(id) || !(packages || isLocal(id))) return [];
    try {
      return locate(id, file, by === "require" ? "require" : "import");
    } catch {
      return []; // It may be optional, or in a comment. If it turns up later, it is not trusted.
    }
  });
}

export class Modules {
  private readonly loaded = new Map<string, { exports: Exports }>();

  /** With `packages`, npm packages come from `read` too. Otherwise Node loads them. */
  constructor(
    private readonly read: (file: string) => Uint8Array,
    private readonly packages: boolean,
    private readonly paths: Paths,
  ) {}

  async import(file: string): Promise<Exports> {
    const { module, done } = this.run(file, true);
    await done;
    return module.exports;
  }

  private isOutside(id: string): boolean {
    return isBuiltin(id) || !(this.packages || isLocal(id));
  }

  private run(file: string, async: boolean): { module: { exports: Exports }; done?: unknown } {
    const known = this.loaded.get(file);
    if (known) return { module: known };
    const bytes = this.read(file);
    const module = { exports: file.endsWith(".json") ? JSON.parse(new TextDecoder().decode(bytes)) : {} };
    this.loaded.set(file, module);
    if (file.endsWith(".json")) return { module };

    const require = (id: string) => {
      if (isSupplied(id)) return native(id);
      return this.isOutside(id) ? createRequire(file)(id) : this.run(locate(id, file, "require"), false).module.exports;
    };
    const importing = async (id: string) => {
      if (isSupplied(id)) return (await import("./supplied.ts")).supplied(id, native);
      if (isBuiltin(id)) return native(id);
      return this.isOutside(id) ? jitiAt(file).import(id) : this.import(locate(id, file));
    };
    require.resolve = (id: string) => locate(id, file, "require");
    const names = "exports, require, module, __filename, __dirname, jitiImport, jitiESMResolve";
    const code = `(${async ? "async " : ""}function (${names}) {${compile(file, bytes, async, this.paths)}\n})`;
    const values = [module.exports, require, module, file, dirname(file), importing];
    const done = runInThisContext(code, file).call(module.exports, ...values, (id: string) =>
      jitiAt(file).esmResolve(id),
    );
    return { module, done };
  }
}
