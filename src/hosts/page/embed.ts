// A page carries its bundle in base64, in an element that a browser does not run.
export const OPENING = '<script type="application/octet-stream" id="bundle">';

/** The base64 in a page's text. The page is never parsed as a document. */
export function embeddedIn(html: string): string | undefined {
  const start = html.lastIndexOf(OPENING);
  return start < 0 ? undefined : html.slice(start + OPENING.length, html.indexOf("<", start + 1));
}
