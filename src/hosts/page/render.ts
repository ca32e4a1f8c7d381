import { readFile } from "node:fs/promises";
import { SwornError } from "../../core/errors.ts";
import { assetPath } from "../../plugin/assets.ts";
import { OPENING } from "./embed.ts";

/** In base64 this is still well under the longest string that a browser holds. */
const LARGEST = 256 * 2 ** 20;

/** The one offline HTML file that `sworn export --out FILE.html` writes around a bundle. */
export async function renderPage(bundle: Buffer): Promise<Buffer<ArrayBuffer>> {
  if (bundle.length > LARGEST) {
    throw new SwornError("limit", "The session is over 256 MB, too large for a page. Export it as a .sworn bundle.");
  }
  const blank = await readFile(assetPath("page.html"), "utf8");
  // Joined as text, a large page would fill the heap.
  return Buffer.concat([blank, OPENING, bundle.toString("base64"), "</script>\n"].map((text) => Buffer.from(text)));
}
