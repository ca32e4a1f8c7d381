// JSON.parse takes any depth, but JSON.stringify, validators and providers do not. So depth is judged where JSON enters.

export const MAX_NESTING = 200;
export const TOO_DEEP = `nested over ${MAX_NESTING} levels deep`;

/** Reads the text, since parsing megabytes of brackets would itself fill the heap. */
export function isTooDeep(json: string): boolean {
  let depth = 0;
  for (let at = 0; at < json.length && depth + json.length - at > MAX_NESTING; at++) {
    const mark = json[at];
    if (mark === '"') at = endOfString(json, at);
    else if (mark === "]" || mark === "}") depth--;
    else if ((mark === "[" || mark === "{") && ++depth > MAX_NESTING) return true;
  }
  return false;
}

function endOfString(json: string, start: number): number {
  for (let end = json.indexOf('"', start + 1); end >= 0; end = json.indexOf('"', end + 1)) {
    let backslashes = 0;
    while (json[end - backslashes - 1] === "\\") backslashes++;
    if (backslashes % 2 === 0) return end;
  }
  return json.length;
}
