import { randomUUID } from "node:crypto";
import { rename, rm, writeFile } from "node:fs/promises";
import { messageOf, SwornError } from "../../core/errors.ts";

/** A path that ends in `.html` gets the page, and any other the bundle itself. The file appears whole or not at all. */
export async function saveBundle(path: string, bundle: Uint8Array[]): Promise<void> {
  const content = /\.html?$/i.test(path)
    ? await (await import("../page/render.ts")).renderPage(Buffer.concat(bundle))
    : bundle;
  const draft = `${path}.${randomUUID()}`;
  try {
    await writeFile(draft, content, { mode: 0o600, flag: "wx" });
    await rename(draft, path);
  } catch (cause) {
    await rm(draft, { force: true });
    throw new SwornError("storage", `Cannot write ${path}: ${messageOf(cause).replaceAll(draft, path)}`, { cause });
  }
}
