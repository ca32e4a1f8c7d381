// The files that Sworn itself runs from. It loads some of them late, so a change could take effect in this very session.
import { basename, dirname, join } from "node:path";
import { peek, textOfFile, trace } from "./site.ts";

/** Sworn's package, unless it has been bundled into another program. */
export function ownPackage(
  folder = dirname(decodeURIComponent(new URL(import.meta.url).pathname)),
): string | undefined {
  const manifest = textOfFile(join(folder, "package.json"));
  if (manifest) return /"name":\s*"sworn-harness"/.test(manifest) ? folder : undefined;
  return folder === "/" ? undefined : ownPackage(dirname(folder));
}

function needs(folder: string): string[] {
  try {
    const { dependencies, optionalDependencies, peerDependencies } = JSON.parse(textOfFile(`${folder}/package.json`));
    return Object.keys({ ...dependencies, ...optionalDependencies, ...peerDependencies });
  } catch {
    return [];
  }
}

/** Where Node looks for a package, up to where it is. Empty if it is not installed. */
function lookups(name: string, from: string): string[] {
  const tried: string[] = [];
  for (let at = from; at !== "/"; at = dirname(at)) {
    if (basename(at) === "node_modules") continue;
    const path = join(at, "node_modules", name);
    // `require` prefers a file to the folder of the same name.
    tried.push(`${path}.js`, `${path}.node`, path);
    if (peek(path)) return tried;
  }
  return [];
}

/** The package, all that it depends on, each place that would shadow one of those, and the links that start it. */
export function installAt(own: string): string[] {
  const packages = new Set([own]);
  const paths = new Set([own]);
  for (const folder of packages)
    for (const name of needs(folder)) {
      const tried = lookups(name, folder);
      for (const path of tried) if (!path.startsWith(`${folder}/`)) paths.add(path);
      for (const path of tried.slice(-1)) packages.add(trace(path).path);
    }
  const commands = [join(own, "../.bin/sworn"), join(own, "../../../bin/sworn")];
  return [...paths, ...commands.filter((path) => peek(path)?.isSymbolicLink())];
}
