import { SwornError } from "../../core/errors.ts";

/** The one offline HTML file that `sworn export --out FILE.html` writes around a bundle. */
export async function renderPage(_bundle: Uint8Array): Promise<string> {
  throw new SwornError("usage", "This build cannot write a page. Give --out a name that ends in .sworn.");
}
