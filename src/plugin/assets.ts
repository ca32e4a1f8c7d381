import { createRequire } from "node:module";
import { join } from "node:path";

/** A built file that ships in the package. The code that asks may be in the command's bundle or the library's. */
export const assetPath = (name: string): string =>
  join(createRequire(import.meta.url).resolve("sworn-harness/package.json"), "../dist/assets", name);
