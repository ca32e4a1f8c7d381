// A page carries its bundle in base64, in an element that a browser does not run.
export const OPENING = '<script type="application/octet-stream" id="bundle">';

/** Text that is not base64 gives no bytes, which fail as a record. */
export function decoded(base64: string): Uint8Array {
  try {
    const text = atob(base64);
    const bytes = new Uint8Array(text.length);
    for (let at = 0; at < text.length; at++) bytes[at] = text.charCodeAt(at);
    return bytes;
  } catch {
    return new Uint8Array();
  }
}

/** The base64 in a page's text. The page is never parsed as a document. */
export function embeddedIn(html: string): string | undefined {
  const last = html.slice(html.lastIndexOf("<script"));
  return last.startsWith(OPENING) ? last.slice(OPENING.length).split("<", 1)[0] : undefined;
}
