// Git's ignore rules, read as text. So a workspace need not be a repository.
import { existsSync, readFileSync, statSync } from "node:fs";
import { dirname, join, relative, resolve } from "node:path";
import type { Ignore } from "ignore";
import { type Host, primitives } from "../../plugin/index.ts";

/** Left out with or without a rule, since they are large and can be made again. */
export const ALWAYS = /^(\.git|node_modules|\.venv|__pycache__)$/i;

/** `base` is the layer's folder in the workspace, and `above` the way down to the workspace from a folder over it. */
type Layer = { base: string; above: string; text: string; matcher?: Ignore };

export class Rules {
  private constructor(
    /** The nearest first. */
    private readonly layers: Layer[],
    /** The same for the same rules. */
    readonly key: string,
    readonly ignoresAll = false,
  ) {}

  static none = (key: string): Rules => new Rules([], "").with("", `# ${key}`);

  /** Inside an ignored folder, where no rule can bring anything back. */
  closed(): Rules {
    return this.ignoresAll ? this : new Rules([], `${this.key}*`, true);
  }

  with(base: string, text: string | undefined, above = ""): Rules {
    if (!text || this.ignoresAll) return this;
    const key = primitives.toBase64(primitives.sha256(`${this.key}\0${above}\0${text}`)).slice(0, 12);
    return new Rules(/^[^#\n]/m.test(text) ? [{ base, above, text }, ...this.layers] : this.layers, key);
  }

  /** The library is loaded, and patterns are compiled, only for a folder that has to be listed. */
  async matcher(): Promise<(folder: string, name: string, isFolder: boolean) => boolean> {
    for (const layer of this.layers) {
      layer.matcher ??= (await import("ignore"))
        .default({ ignorecase: false, allowRelativePaths: true })
        .add(layer.text);
    }
    return (folder, name, isFolder) => {
      if (this.ignoresAll || ALWAYS.test(name)) return true;
      for (const { base, above, matcher } of this.layers) {
        const verdict = matcher?.test(`${above}${folder.slice(base.length)}${name}${isFolder ? "/" : ""}`);
        if (verdict?.ignored || verdict?.unignored) return verdict.ignored;
      }
      return false;
    };
  }
}

export function textAt(path: string): string | undefined {
  try {
    return statSync(path).isFile() ? readFileSync(path, "utf8") : undefined;
  } catch {
    return undefined;
  }
}

/** The top of the repository that holds a folder of this machine. */
export function repositoryTop(folder: string): string | undefined {
  if (existsSync(join(folder, ".git"))) return folder;
  return dirname(folder) === folder ? undefined : repositoryTop(dirname(folder));
}

/** The user's own list, which `core.excludesFile` can move. The last setting wins, as in git. */
function excludesFile(top: string, { config, home }: Host["paths"]): string {
  const folder = join(dirname(config), "git");
  const settings = [join(folder, "config"), join(home, ".gitconfig"), join(top, ".git/config")].map(textAt).join("\n");
  const [, quoted, plain] =
    [...settings.matchAll(/^[ \t]*excludesfile[ \t]*=[ \t]*(?:"(.*?)"|([^#;\n]*))/gim)].at(-1) ?? [];
  const named = quoted ?? plain?.trim();
  return named === undefined
    ? join(folder, "ignore")
    : resolve(
        top,
        named.replace(/^~(?=\/)/, () => home),
      );
}

/** Adds the rules of the user and of the folders over the root. */
export async function withOuterRules(start: Rules, root: string, { paths }: Host): Promise<Rules> {
  const top = repositoryTop(root);
  if (!top) return start;
  const way = (folder: string) => (folder === root ? "" : `${relative(folder, root)}/`);
  let rules = start
    .with("", textAt(excludesFile(top, paths)), way(top))
    .with("", textAt(join(top, ".git/info/exclude")), way(top));
  if (top === root) return rules;
  let folder = top;
  for (const name of relative(top, root).split("/")) {
    rules = rules.with("", textAt(join(folder, ".gitignore")), way(folder));
    folder = join(folder, name);
  }
  // To work in a folder that its repository ignores is to want that folder covered.
  return (await rules.matcher())("", "any file", false) ? start : rules;
}
